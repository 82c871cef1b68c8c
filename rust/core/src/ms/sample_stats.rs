//! Reads the output of `ms` piece by piece, and writes a line of statistics for each replicate.

use super::numbers::{fixed, general, whole};
use crate::statistics::{Statistics, Tally};
use crate::support::error::{Error, Result, require};

const FIVE: [&str; 5] = ["pi", "ss", "D", "thetaH", "H"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Layout {
    /// That of `sample_stats`.
    #[default]
    Labelled,
    /// That of `sample_stats k`, with the sites that vary among the first k sequences.
    Subsample(usize),
    /// Bare columns, with those of msSS.pl where there are demes.
    Table,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum Expecting {
    #[default]
    Command,
    Replicate,
    Sites,
    Positions,
    Row(usize),
}

/// What line 1 says.
#[derive(Debug, Clone, Default)]
struct Header {
    sample_size: usize,
    replicates: u64,
    has_tbs: bool,
    /// Whether each replicate must have sites, as opposed to trees alone.
    has_sites: bool,
    /// Each deme's sample size, or the number of the `tbs` that gives it.
    samples: Vec<std::result::Result<u32, usize>>,
}

impl Header {
    fn parse(line: &[u8]) -> Option<Header> {
        let words: Vec<&str> = str::from_utf8(line).ok()?.split_ascii_whitespace().collect();
        let (sample_size, replicates) = (words.get(1)?.parse::<u32>().ok()?, words.get(2)?.parse().ok()?);
        let size = |place: usize| match *words.get(place)? {
            "tbs" => Some(Err(words[..place].iter().filter(|&&word| word == "tbs").count())),
            word => word.parse().ok().map(Ok),
        };
        let samples = match words.iter().position(|&word| word == "-I") {
            Some(flag) => (0..words.get(flag + 1)?.parse().ok()?)
                .map(|deme: usize| size(flag + 2 + deme))
                .collect::<Option<_>>()?,
            None => vec![Ok(sample_size)],
        };
        let is_positive = |word: &str| word.parse().is_ok_and(|value: f64| value > 0.0);
        let has_sites = words.windows(2).any(|pair| matches!(pair[0], "-t" | "-s") && is_positive(pair[1]));
        let header = Header {
            sample_size: sample_size as usize,
            replicates,
            has_tbs: words.contains(&"tbs"),
            has_sites,
            samples,
        };
        words[0].parse::<f64>().is_err().then_some(header)
    }
}

#[derive(Debug, Default)]
pub struct SampleStats {
    layout: Layout,
    header: Header,
    expecting: Expecting,
    lines: u64,
    replicates: u64,
    /// The start of a line whose end has not come yet.
    unfinished: Vec<u8>,
    /// What followed `//` and `prob:`.
    tbs: Vec<u8>,
    probability: Vec<u8>,
    /// Where each group of sequences ends, and the derived counts by group and then site.
    group_ends: Vec<usize>,
    counts: Vec<u32>,
    sites: usize,
    samples: Vec<u32>,
    statistics: Option<Statistics>,
    tally: Tally,
    derived: Vec<u32>,
    varying: Vec<u32>,
    values: Vec<f64>,
}

impl SampleStats {
    pub fn new(layout: Layout) -> SampleStats {
        SampleStats { layout, ..SampleStats::default() }
    }

    /// Takes the next bytes of input, or none at its end, and adds finished lines to `out`.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes).chain(bytes.is_empty().then_some(0)) {
            let mut joined = std::mem::take(&mut self.unfinished);
            if !joined.is_empty() {
                joined.extend_from_slice(&bytes[start..end]);
            }
            let line = if joined.is_empty() { &bytes[start..end] } else { &joined };
            self.lines += 1;
            self.line(line.trim_ascii_end(), out)
                .map_err(|error| Error::Input(format!("line {}: {error}", self.lines)))?;
            start = end + 1;
        }
        self.unfinished.extend_from_slice(bytes.get(start..).unwrap_or_default());
        require!(self.unfinished.len() < 1 << 30, "line {} is longer than 1 GB", self.lines + 1);
        require!(!bytes.is_empty() || self.expecting != Expecting::Command, "the input is empty");
        if bytes.is_empty() { self.check_whole() } else { Ok(()) }
    }

    fn check_replicate(&self) -> Result<()> {
        let is_done = self.expecting == Expecting::Replicate
            || (self.expecting == Expecting::Sites && !self.header.has_sites);
        require!(is_done, "the input is cut off within replicate {}", self.replicates);
        Ok(())
    }

    fn check_whole(&self) -> Result<()> {
        self.check_replicate()?;
        // With tbs, ms stops when its own input does.
        let (found, promised) = (self.replicates, self.header.replicates);
        require!(
            found >= promised || self.header.has_tbs,
            "the input is cut off after {found} of {promised} replicates"
        );
        Ok(())
    }

    fn line(&mut self, line: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match (self.expecting, line) {
            (_, []) => {}
            (Expecting::Command, _) => {
                let header = Header::parse(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
                self.header = header.ok_or_else(|| {
                    Error::Input("expected the ms command line, as in 'ms 10 100 -t 5'".into())
                })?;
                (self.expecting, self.replicates) = (Expecting::Replicate, 0);
            }
            (_, [b'/', b'/', tbs @ ..]) => {
                self.check_replicate()?;
                (self.expecting, self.replicates) = (Expecting::Sites, self.replicates + 1);
                self.probability.clear();
                tbs.clone_into(&mut self.tbs);
            }
            (Expecting::Row(row), _) => self.row(row, line, out)?,
            (Expecting::Positions, _) => {
                require!(line.starts_with(b"positions:"), "expected 'positions:'");
                require!(line.len() > self.sites, "there are too few positions for {} sites", self.sites);
                self.counts.clear();
                self.counts.resize(self.group_ends.len() * self.sites, 0);
                self.expecting = Expecting::Row(0);
            }
            (Expecting::Sites, _) if line.starts_with(b"segsites:") => {
                self.begin(line[9..].trim_ascii(), out)?
            }
            (Expecting::Sites, _) if line.starts_with(b"prob:") => {
                line[5..].trim_ascii().clone_into(&mut self.probability)
            }
            (Expecting::Sites, [b'(' | b'[', ..]) => {}
            (Expecting::Sites, _) if line.starts_with(b"time:") => {}
            // The outputs of several runs may follow one another.
            _ if Header::parse(line).is_some() => {
                self.check_whole()?;
                self.expecting = Expecting::Command;
                self.line(line, out)?;
            }
            _ => {
                let is_row = line.iter().all(|byte| matches!(byte, b'0' | b'1')) && self.replicates > 0;
                require!(
                    !is_row,
                    "replicate {} has more than {} sequences",
                    self.replicates,
                    self.header.sample_size
                );
            }
        }
        Ok(())
    }

    fn begin(&mut self, sites: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let number = |text: &[u8]| str::from_utf8(text).ok()?.parse::<u32>().ok();
        self.sites =
            number(sites).ok_or_else(|| Error::Input("segsites is not a whole number".into()))? as usize;
        let n = self.header.sample_size;
        self.samples.clear();
        if self.layout == Layout::Table {
            let tbs = |place| {
                self.tbs
                    .split(u8::is_ascii_whitespace)
                    .filter(|word| !word.is_empty())
                    .nth(place)
                    .and_then(number)
            };
            self.samples.extend(
                self.header.samples.iter().map(|size| size.unwrap_or_else(|place| tbs(place).unwrap_or(0))),
            );
            let sum: usize = self.samples.iter().map(|&size| size as usize).sum();
            require!(sum == n, "the sample sizes in -I add up to {sum}, not {n}");
        } else {
            self.samples.push(n as u32);
        }
        if self.statistics.as_ref().is_none_or(|statistics| statistics.samples() != self.samples) {
            let statistics =
                Statistics::new(&self.samples, &[&FIVE[..], &["pi_within", "pi_between"]].concat())?;
            let ends = statistics
                .groups()
                .iter()
                .scan(0, |end, &size| Some(std::mem::replace(end, *end + size as usize) + size as usize));
            self.group_ends = ends.collect();
            if let Layout::Subsample(first) = self.layout {
                require!(first <= n, "the subsample of {first} is larger than the sample of {n}");
                self.group_ends.insert(0, first);
            }
            self.values.resize(statistics.names.len(), 0.0);
            self.statistics = Some(statistics);
        }
        self.expecting = Expecting::Positions;
        if self.sites == 0 {
            self.finish(out);
        }
        Ok(())
    }

    fn row(&mut self, row: usize, line: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (found, sites) = (line.len(), self.sites);
        require!(
            found == sites,
            "a sequence has {found} sites, not {sites}; the input is damaged or cut off"
        );
        let group = self.group_ends.partition_point(|&end| end <= row);
        let mut stray = 0;
        for (count, byte) in self.counts[group * sites..].iter_mut().zip(line) {
            *count += u32::from(byte & 1);
            stray |= (byte ^ b'0') >> 1;
        }
        require!(stray == 0, "a sequence holds something other than 0 and 1");
        self.expecting = Expecting::Row(row + 1);
        if row + 1 == self.header.sample_size {
            self.finish(out);
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.expecting = Expecting::Replicate;
        let Some(statistics) = &self.statistics else { return };
        let (sites, by_group) = (self.sites, statistics.groups().len() > 1);
        self.derived.clear();
        self.varying.clear();
        for site in 0..sites {
            let counts = self.counts[site..].iter().step_by(sites).copied();
            let total: u32 = counts.clone().sum();
            if by_group {
                self.derived.extend(counts)
            } else {
                self.derived.push(total)
            }
            self.varying.push(u32::from(total > 0 && (total as usize) < self.header.sample_size));
        }
        self.tally.reset(statistics);
        self.tally.add(statistics, &self.derived, &self.varying);
        self.tally.write(statistics, &mut self.values);

        let labelled: [(&str, usize); 5] = match self.layout {
            Layout::Labelled => {
                [("pi:\t", 0), ("\tss:\t", 1), ("\tD:\t", 2), ("\tthetaH:\t", 3), ("\tH:\t", 4)]
            }
            Layout::Subsample(_) => [("pi: ", 0), (" ss: ", 1), ("  D: ", 2), (" H: ", 4), (" thetah: ", 3)],
            Layout::Table => [("", 0), ("\t", 1), ("\t", 2), ("\t", 3), ("\t", 4)],
        };
        for (label, column) in labelled {
            out.extend_from_slice(label.as_bytes());
            if column == 1 {
                whole(out, self.values[1] as usize)
            } else {
                fixed(out, self.values[column], 0, 6)
            }
        }
        for &value in &self.values[FIVE.len()..] {
            out.push(b'\t');
            general(out, value, 15);
        }
        match self.layout {
            Layout::Labelled => {
                out.extend_from_slice(if self.probability.is_empty() { b"" } else { b"\tprob:\t" });
                out.extend_from_slice(&self.probability);
                out.extend_from_slice(&self.tbs);
            }
            Layout::Subsample(first) => {
                out.extend_from_slice(b" segsub: ");
                whole(
                    out,
                    self.counts[..sites]
                        .iter()
                        .filter(|&&count| count > 0 && (count as usize) < first)
                        .count(),
                );
                out.push(b' ');
            }
            Layout::Table => {}
        }
        out.push(b'\n');
    }
}
