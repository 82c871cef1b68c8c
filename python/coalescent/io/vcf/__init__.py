"""VCF files, which are read a piece at a time: as samples, or as tallies in memory that does not grow."""
