"""The population's size through time."""
