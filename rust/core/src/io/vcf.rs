//! Reads the records of a VCF. The caller reads the header, and unpacks the file.

use std::collections::BTreeMap;

use memchr::{memchr, memchr_iter};

use super::columns::{Column, Columns, Kind};
use super::{GAP, MISSING, NO_COPY, UNPHASED};
use crate::support::error::require;
use crate::{Error, Result};

/// In place of an allele's number.
const UNCALLED: u16 = u16::MAX;
const ABSENT: u16 = u16::MAX - 1;
/// The bases of one record's REF times the samples. This bounds the memory of a long deletion.
const MAX_RECORD_CELLS: usize = 100_000_000;

#[derive(Clone, Copy)]
struct Call {
    alleles: [u16; 2],
    phased: bool,
}

impl Call {
    const UNKNOWN: Call = Call { alleles: [UNCALLED; 2], phased: true };

    fn is_heterozygous(self) -> bool {
        let [first, second] = self.alleles;
        first != second && first.max(second) < ABSENT
    }
}

/// The fields of FORMAT that bear on a call.
#[derive(Clone, Copy, PartialEq)]
enum Key {
    Genotype,
    Filter,
    Depth,
    PhaseSet,
    Other,
}

pub struct Scanner {
    samples: Vec<String>,
    contig: Option<String>,
    region: (f64, f64),
    line: usize,
    /// The last FORMAT, which seldom changes, and its keys.
    format: (Vec<u8>, Vec<Key>),
    calls: Vec<Call>,
    phase_sets: Vec<Vec<u8>>,
    /// The columns that a later record may still overlap.
    pending: BTreeMap<i64, Column>,
    current: Columns,
    done: Vec<Columns>,
}

impl Scanner {
    /// Records outside the contig and the region are skipped, though their contigs are still reported.
    pub fn new(
        samples: Vec<String>,
        header_lines: usize,
        contig: Option<String>,
        region: (f64, f64),
    ) -> Self {
        Scanner {
            phase_sets: vec![Vec::new(); samples.len()],
            samples,
            contig,
            region,
            line: header_lines,
            format: Default::default(),
            calls: Vec::new(),
            pending: BTreeMap::new(),
            current: Columns::default(),
            done: Vec::new(),
        }
    }

    /// Reads whole lines, and returns the columns that are complete. After the last lines, all are.
    pub fn scan(&mut self, mut text: &[u8], is_last: bool) -> Result<Vec<Columns>> {
        while !text.is_empty() {
            let (line, rest) = text.split_at(memchr(b'\n', text).map_or(text.len(), |end| end + 1));
            (text, self.line) = (rest, self.line + 1);
            self.read_line(line.trim_ascii())
                .map_err(|error| Error::Input(format!("line {}: {error}", self.line)))?;
        }
        if is_last {
            self.release_before(i64::MAX);
        }
        self.start(self.current.contig.clone());
        Ok(std::mem::take(&mut self.done))
    }

    fn start(&mut self, contig: String) {
        let ended = std::mem::replace(&mut self.current, Columns { contig, ..Columns::default() });
        if !ended.contig.is_empty() {
            self.done.push(ended);
        }
    }

    fn release_before(&mut self, position: i64) {
        while let Some(first) = self.pending.first_entry().filter(|first| *first.key() < position) {
            let (position, column) = first.remove_entry();
            self.current.push(position, column);
        }
    }

    fn read_line(&mut self, line: &[u8]) -> Result<()> {
        if line.is_empty() || line[0] == b'#' {
            return Ok(());
        }
        let (mut fields, mut start, mut tabs) = ([&line[..0]; 9], 0, memchr_iter(b'\t', line));
        for field in &mut fields {
            let Some(end) = tabs.next() else {
                return Err(input("the record has too few tab-separated fields; the file may be cut off"));
            };
            (*field, start) = (line[start..end].trim_ascii(), end + 1);
        }
        let [contig, position, _, reference, alternatives, _, filter, info, format] = fields;
        if contig != self.current.contig.as_bytes() {
            let name = str::from_utf8(contig).map_err(|_| input("the contig's name is not UTF-8 text"))?;
            self.release_before(i64::MAX);
            self.start(name.to_owned());
            self.phase_sets.iter_mut().for_each(Vec::clear);
        }
        if self.contig.as_ref().is_some_and(|wanted| wanted.as_bytes() != contig) {
            return Ok(());
        }
        let position = whole("POS", position)?;
        let mut alleles = Vec::with_capacity(4);
        alleles.push(reference);
        alleles.extend(alternatives.split(|&byte| byte == b',').filter(|_| alternatives != b"."));
        require!(alleles.iter().all(|allele| !allele.is_empty()), "REF or ALT is empty");
        require!(
            reference.len() * self.samples.len() <= MAX_RECORD_CELLS && alleles.len() < ABSENT as usize,
            "the record's alleles are too long or too many"
        );
        let is_invariant = alleles[1..].iter().all(|allele| is_placeholder(allele));
        let mut last = position + reference.len() as i64 - 1;
        if is_invariant
            && let Some(end) = info.split(|&byte| byte == b';').find_map(|key| key.strip_prefix(b"END="))
        {
            last = whole("END", end)?.max(position);
        }
        if (last as f64) < self.region.0 || position as f64 > self.region.1 {
            return Ok(());
        }
        self.release_before(position);

        if format != self.format.0 {
            self.format = (format.to_vec(), relevant_keys(format));
        }
        let unusable = if !passes(filter) {
            self.current.failed_records += 1;
            Some(Kind::Failed)
        } else if !self.format.1.contains(&Key::Genotype) {
            Some(Kind::Untyped)
        } else {
            self.read_calls(position, &line[start..], alleles.len())?.then_some(Kind::Failed)
        };
        if is_invariant {
            let bases: Vec<u8> = alleles.iter().map(|allele| base(allele[0])).collect();
            return self.add(position, last - position + 1, unusable.unwrap_or(Kind::Invariant), &bases);
        }
        if let [&[reference], &[alternative]] = alleles[..]
            && alternative.is_ascii_alphabetic()
        {
            let bases = [base(reference), base(alternative)];
            return self.add(position, 1, unusable.unwrap_or(Kind::Substitution), &bases);
        }
        self.add_variant(position, &alleles, unusable)
    }

    /// Fills `calls`. Returns whether every call of an alternative allele failed its filter, though some were made.
    fn read_calls(&mut self, position: i64, mut text: &[u8], num_alleles: usize) -> Result<bool> {
        let found = memchr_iter(b'\t', text).count() + 1;
        require!(found == self.samples.len(), "there are {found} calls for {} samples", self.samples.len());
        self.calls.clear();
        let (mut passed_alternative, mut failed_alternative) = (false, false);
        for sample in 0..found {
            let (mut call, mut filter, mut depth, mut set) = (Call::UNKNOWN, &b""[..], &b""[..], &b""[..]);
            let mut ended = false;
            for key in &self.format.1 {
                let value;
                (value, text, ended) = subfield(text);
                match key {
                    Key::Genotype => call = self.genotype(sample, value, num_alleles)?,
                    Key::Filter => filter = value,
                    Key::Depth => depth = value,
                    Key::PhaseSet if value != b"." => set = value,
                    _ => {}
                }
                if ended {
                    break;
                }
            }
            if !ended {
                text = &text[text.iter().position(|&byte| byte == b'\t').map_or(text.len(), |tab| tab + 1)..];
            }
            let is_alternative = call.alleles.iter().any(|allele| (1..ABSENT).contains(allele));
            if !passes(filter) {
                self.current.failed_calls += 1;
                failed_alternative |= is_alternative;
                call = Call::UNKNOWN;
            } else if depth == b"0" && !is_alternative {
                // Some callers write the reference, rather than a missing call, where there are no reads.
                call = Call::UNKNOWN;
            } else {
                passed_alternative |= is_alternative;
            }
            if call.phased && call.is_heterozygous() && set != self.phase_sets[sample] {
                self.phase_sets[sample] = set.to_vec();
                self.current.phase_sets.push((position, sample, String::from_utf8_lossy(set).into_owned()));
            }
            self.calls.push(call);
        }
        Ok(failed_alternative && !passed_alternative)
    }

    #[inline(always)]
    fn genotype(&self, sample: usize, text: &[u8], num_alleles: usize) -> Result<Call> {
        if let [first @ b'0'..=b'9', between @ (b'|' | b'/'), second @ b'0'..=b'9'] = *text
            && usize::from(first.max(second) - b'0') < num_alleles
        {
            return Ok(Call {
                alleles: [first - b'0', second - b'0'].map(u16::from),
                phased: between == b'|',
            });
        }
        self.any_genotype(sample, text, num_alleles)
    }

    fn any_genotype(&self, sample: usize, text: &[u8], num_alleles: usize) -> Result<Call> {
        let is_separator = |byte: &u8| matches!(byte, b'|' | b'/');
        // Since version 4.4, the first allele may have a phase of its own.
        let text = &text[usize::from(text.first().is_some_and(is_separator))..];
        let mut alleles = [ABSENT; 2];
        for (copy, word) in text.split(is_separator).enumerate() {
            require!(
                copy < 2,
                "a call has more than two alleles; only haploid and diploid calls can be read"
            );
            alleles[copy] = match number(word.trim_ascii()) {
                Some(allele) if allele < num_alleles as i64 => allele as u16,
                _ if word == b"." => UNCALLED,
                _ => {
                    let name = &self.samples[sample];
                    return Err(input(format!(
                        "the call of '{name}' is not a genotype of this record's alleles"
                    )));
                }
            };
        }
        Ok(if alleles == [UNCALLED, ABSENT] {
            Call::UNKNOWN
        } else {
            Call { alleles, phased: !text.contains(&b'/') }
        })
    }

    /// Adds a column for each base of REF that an allele substitutes, or that a sample lacks.
    fn add_variant(&mut self, position: i64, alleles: &[&[u8]], unusable: Option<Kind>) -> Result<()> {
        let reference = alleles[0];
        let is_substitution = |allele: &[u8]| allele.len() == reference.len() && is_sequence(allele);
        let mut carried = vec![false; alleles.len()];
        if unusable.is_none() && !alleles.iter().all(|allele| is_substitution(allele)) {
            for (sample, call) in self.calls.iter().enumerate() {
                for allele in call.alleles.into_iter().filter(|&allele| allele < ABSENT) {
                    carried[usize::from(allele)] = true;
                }
                if call.is_heterozygous()
                    && !call.alleles.iter().all(|&at| is_substitution(alleles[usize::from(at)]))
                {
                    self.current.indel_heterozygote.get_or_insert((position, sample));
                }
            }
        }
        let aligned: Vec<Vec<u8>> = alleles.iter().map(|allele| against(reference, allele)).collect();
        for offset in 0..reference.len() {
            let bases: Vec<u8> = aligned.iter().map(|allele| allele[offset]).collect();
            let changed = || (1..alleles.len()).filter(|&allele| bases[allele] != bases[0]);
            let kind = if changed().any(|allele| carried[allele] && !is_substitution(alleles[allele])) {
                Kind::Indel
            } else if changed().any(|allele| is_substitution(alleles[allele])) {
                Kind::Substitution
            } else {
                continue;
            };
            self.add(position + offset as i64, 1, unusable.unwrap_or(kind), &bases)?;
        }
        Ok(())
    }

    /// Adds the column in which each allele has one of these bases.
    fn add(&mut self, position: i64, width: i64, kind: Kind, bases: &[u8]) -> Result<()> {
        let mut cells = vec![MISSING; 2 * self.samples.len()];
        if kind > Kind::Untyped {
            let cell = |allele: u16| match bases.get(usize::from(allele)) {
                Some(&cell) => cell,
                None if allele == ABSENT => NO_COPY,
                None => MISSING,
            };
            for (pair, call) in cells.chunks_exact_mut(2).zip(&self.calls) {
                pair[0] = cell(call.alleles[0]) | if call.phased { 0 } else { UNPHASED };
                pair[1] = cell(call.alleles[1]);
            }
        }
        self.insert(position, Column { kind, width, reference: bases[0], cells })
    }

    fn insert(&mut self, mut position: i64, mut column: Column) -> Result<()> {
        while let Some(earlier) = self.pending.get_mut(&position) {
            require!(
                earlier.reference == column.reference || earlier.kind.min(column.kind) <= Kind::Invariant,
                "two records give different reference bases at position {position}"
            );
            // A block goes on after the site that it shares.
            let wider = if earlier.width > column.width { &*earlier } else { &column };
            let rest = Column { width: wider.width - 1, ..wider.clone() };
            (earlier.width, column.width) = (1, 1);
            earlier.merge(column);
            if rest.width == 0 {
                return Ok(());
            }
            (position, column) = (position + 1, rest);
        }
        self.pending.insert(position, column);
        Ok(())
    }
}

fn input(message: impl Into<String>) -> Error {
    Error::Input(message.into())
}

/// The next value of a sample's call, what follows it, and whether it was the sample's last.
#[inline(always)]
fn subfield(text: &[u8]) -> (&[u8], &[u8], bool) {
    match text.iter().position(|&byte| byte == b':' || byte == b'\t') {
        Some(end) => (&text[..end], &text[end + 1..], text[end] == b'\t'),
        None => (text, &[], true),
    }
}

/// The keys of FORMAT, up to the last one that matters.
fn relevant_keys(format: &[u8]) -> Vec<Key> {
    let key = |name: &[u8]| match name {
        b"GT" => Key::Genotype,
        b"FT" => Key::Filter,
        b"DP" => Key::Depth,
        b"PS" => Key::PhaseSet,
        _ => Key::Other,
    };
    let mut keys: Vec<Key> = format.split(|&byte| byte == b':').map(key).collect();
    keys.truncate(keys.iter().rposition(|&key| key != Key::Other).map_or(0, |last| last + 1));
    keys
}

fn passes(filter: &[u8]) -> bool {
    filter.is_empty() || filter == b"." || filter.eq_ignore_ascii_case(b"PASS")
}

fn number(word: &[u8]) -> Option<i64> {
    let is_whole = (1..=15).contains(&word.len()) && word.iter().all(u8::is_ascii_digit);
    is_whole.then(|| word.iter().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0')))
}

fn whole(name: &str, word: &[u8]) -> Result<i64> {
    let shown = || String::from_utf8_lossy(&word[..word.len().min(60)]);
    number(word).ok_or_else(|| input(format!("{name} must be a whole number, not '{}'", shown())))
}

fn base(letter: u8) -> u8 {
    match letter.to_ascii_uppercase() {
        b'A' => 1,
        b'C' => 2,
        b'G' => 4,
        b'T' => 8,
        _ => MISSING,
    }
}

fn is_sequence(allele: &[u8]) -> bool {
    allele.iter().all(u8::is_ascii_alphabetic)
}

/// Whether the allele stands for any other that might exist, as in a gVCF.
fn is_placeholder(allele: &[u8]) -> bool {
    matches!(allele, b"<NON_REF>" | b"<*>" | b"<X>")
}

/// The allele's cell at each base of REF. Inserted bases have no place there, and are left out.
fn against(reference: &[u8], allele: &[u8]) -> Vec<u8> {
    if !is_sequence(allele) {
        return vec![if allele == b"*" { GAP } else { MISSING }; reference.len()];
    }
    if allele.len() == reference.len() {
        return allele.iter().copied().map(base).collect();
    }
    let agree = |(one, other): &(&u8, &u8)| one.eq_ignore_ascii_case(other);
    let start = reference.iter().zip(allele).take_while(agree).count();
    let ending = reference[start..].iter().rev().zip(allele[start..].iter().rev()).take_while(agree).count();
    let mut cells: Vec<u8> = reference.iter().copied().map(base).collect();
    cells[start..reference.len() - ending].fill(GAP);
    cells
}
