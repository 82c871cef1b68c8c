//! The flags of an `ms` command line. Any number may be a parameter that changes from one replicate to the next.

use crate::support::error::{Error, Result, require};

pub const MAX_SEQUENCES: usize = 10_000_000;
pub const MAX_DEMES: usize = 1000;
/// Numbers are multiplied and divided by one another, which must stay within the range of a float.
const LARGEST: f64 = 1e100;
const SMALLEST: f64 = 1e-100;

/// What a number means, and so which values it may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Real,
    NotNegative,
    /// Of events that are simulated one by one.
    Rate,
    Positive,
    AtLeastOne,
    Chance,
    Count,
    Deme,
    Sites,
    Decimals,
}

impl Role {
    fn check(self, value: f64) -> std::result::Result<(), &'static str> {
        let whole = |least: f64, most: f64| (least..=most).contains(&value) && value as u64 as f64 == value;
        let (fits, wanted) = match self {
            Role::Real => (true, "a finite number"),
            Role::NotNegative => (value >= 0.0, "a number of 0 or more"),
            Role::Rate => ((0.0..=1e9).contains(&value), "a number of 0 or more, up to 1e9"),
            Role::Positive => (value > 0.0, "a number above 0"),
            Role::AtLeastOne => (value >= 1.0, "a number of 1 or more"),
            Role::Chance => ((0.0..=1.0).contains(&value), "a probability"),
            Role::Count => (whole(0.0, 1e9), "a whole number from 0 to 1e9"),
            Role::Deme => (whole(1.0, MAX_DEMES as f64), "a whole number from 1 to 1000"),
            Role::Sites => (whole(2.0, 4e9), "a whole number of sites from 2 to 4e9"),
            Role::Decimals => (whole(0.0, 15.0), "a whole number from 0 to 15"),
        };
        if !(fits && value.is_finite()) {
            return Err(wanted);
        }
        let is_extreme = value.abs() > LARGEST || (value != 0.0 && value.abs() < SMALLEST);
        if is_extreme { Err("a number whose size is from 1e-100 to 1e100") } else { Ok(()) }
    }
}

/// What a flag does. Those from `Growth` on change the demography.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Theta,
    FixedSites,
    Trees,
    Times,
    Precision,
    MinorCount,
    Recombination,
    Conversion,
    SamplingTimes,
    Growth,
    DemeGrowth,
    Size,
    DemeSize,
    Islands,
    Migration,
    OneMigration,
    Matrix,
    Split,
    Join,
}

/// Flags that start with `-e` take a time first. `-I`, `-ma`, `-ema` and `-times` go on with a list.
/// That last one, which dates each sequence, is not in `ms`.
const FLAGS: [(&str, Action, &[Role]); 24] = {
    use Role::*;
    [
        ("-t", Action::Theta, &[NotNegative]),
        ("-s", Action::FixedSites, &[Count]),
        ("-T", Action::Trees, &[]),
        ("-L", Action::Times, &[]),
        ("-p", Action::Precision, &[Decimals]),
        ("-F", Action::MinorCount, &[Count]),
        ("-r", Action::Recombination, &[Rate, Sites]),
        ("-c", Action::Conversion, &[Rate, AtLeastOne]),
        ("-times", Action::SamplingTimes, &[]),
        ("-G", Action::Growth, &[Real]),
        ("-g", Action::DemeGrowth, &[Deme, Real]),
        ("-n", Action::DemeSize, &[Deme, Positive]),
        ("-I", Action::Islands, &[Deme]),
        ("-m", Action::OneMigration, &[Deme, Deme, Rate]),
        ("-ma", Action::Matrix, &[]),
        ("-eG", Action::Growth, &[Real]),
        ("-eg", Action::DemeGrowth, &[Deme, Real]),
        ("-eN", Action::Size, &[Positive]),
        ("-en", Action::DemeSize, &[Deme, Positive]),
        ("-eM", Action::Migration, &[Rate]),
        ("-em", Action::OneMigration, &[Deme, Deme, Rate]),
        ("-ema", Action::Matrix, &[Deme]),
        ("-es", Action::Split, &[Deme, Chance]),
        ("-ej", Action::Join, &[Deme, Deme]),
    ]
};

/// One flag as it was given.
#[derive(Debug, Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    pub action: Action,
    /// Where its time is among the command's numbers, if it has one.
    pub time: Option<usize>,
    /// Where its other numbers begin and end.
    pub start: usize,
    pub end: usize,
}

#[derive(Debug, Clone, Copy)]
struct Blank {
    number: usize,
    parameter: usize,
    role: Role,
    flag: &'static str,
}

#[derive(Debug, Clone, Default)]
pub struct Command {
    pub sample_size: usize,
    /// The demes at the start.
    pub demes: usize,
    pub flags: Vec<Flag>,
    /// Those of parameters are NaN.
    pub numbers: Vec<f64>,
    /// In order of first use. Each `tbs` is a parameter of its own, and each `{name}` is one wherever it stands.
    pub parameters: Vec<String>,
    blanks: Vec<Blank>,
}

struct Parser<'a> {
    words: std::iter::Peekable<std::slice::Iter<'a, &'a str>>,
    command: Command,
}

fn is_flag(word: &str) -> bool {
    FLAGS.iter().any(|(flag, ..)| *flag == word)
}

fn parameter_name(word: &str) -> Option<&str> {
    word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).or((word == "tbs").then_some(word))
}

impl Parser<'_> {
    fn parameter(&mut self, name: &str) -> usize {
        let names = &mut self.command.parameters;
        names.iter().position(|known| known == name && name != "tbs").unwrap_or_else(|| {
            names.push(name.to_owned());
            names.len() - 1
        })
    }

    fn word(&mut self, flag: &str) -> Result<&str> {
        self.words.next().copied().ok_or_else(|| Error::Input(format!("{flag} needs more values")))
    }

    fn number(&mut self, flag: &'static str, role: Role) -> Result<f64> {
        let word = self.word(flag)?.to_owned();
        let value = word.parse().unwrap_or(f64::NAN);
        if let Some(name) = parameter_name(&word) {
            let blank =
                Blank { number: self.command.numbers.len(), parameter: self.parameter(name), role, flag };
            self.command.blanks.push(blank);
        } else {
            role.check(value)
                .map_err(|wanted| Error::Input(format!("{flag} needs {wanted}, not '{word}'")))?;
        }
        self.command.numbers.push(value);
        Ok(value)
    }

    fn flag(&mut self, word: &str) -> Result<()> {
        let found = FLAGS.iter().find(|(name, ..)| *name == word);
        let &(name, action, roles) =
            found.ok_or_else(|| Error::Input(format!("'{word}' is not a flag of ms")))?;
        let time = name.starts_with("-e").then_some(self.command.numbers.len());
        if time.is_some() {
            self.number(name, Role::NotNegative)?;
        }
        let has_islands = self.command.flags.iter().any(|flag| flag.action == Action::Islands);
        require!(has_islands || !["-n", "-g", "-m", "-ma"].contains(&name), "{name} needs an earlier -I");
        let (mut start, mut last) = (self.command.numbers.len(), self.command.demes as f64);
        for &role in roles {
            last = self.number(name, role)?;
        }
        if action == Action::Islands || action == Action::Matrix {
            require!(!last.is_nan(), "the number of demes in {name} cannot be a parameter");
            start = self.command.numbers.len();
        }
        let demes = last as usize;
        if action == Action::Islands {
            require!(!has_islands, "-I is given twice");
            self.command.demes = demes;
            (0..demes).try_for_each(|_| self.number(name, Role::Count).map(drop))?;
            match self.words.peek().is_some_and(|word| !word.starts_with('-') || word.parse::<f64>().is_ok())
            {
                true => drop(self.number(name, Role::Rate)?),
                false => self.command.numbers.push(0.0),
            }
        }
        if action == Action::SamplingTimes {
            let size = self.command.sample_size;
            let given = self.words.clone().take_while(|word| !is_flag(word)).count();
            require!(given == size, "{name} needs a sampling time for each of {size} sequences, not {given}");
            (0..size).try_for_each(|_| self.number(name, Role::NotNegative).map(drop))?;
        }
        for entry in 0..if action == Action::Matrix { demes * demes } else { 0 } {
            if entry % (demes + 1) != 0 {
                self.number(name, Role::Rate)?;
                continue;
            }
            // The diagonal is ignored, though a `tbs` there still takes its turn.
            let word = self.word(name)?;
            require!(!is_flag(word), "{name} needs {} values", demes * demes);
            if word == "tbs" {
                self.parameter("tbs");
            }
            self.command.numbers.push(0.0);
        }
        self.command.flags.push(Flag { name, action, time, start, end: self.command.numbers.len() });
        Ok(())
    }
}

impl Command {
    pub fn parse(sample_size: usize, words: &[&str]) -> Result<Command> {
        require!(
            (2..=MAX_SEQUENCES).contains(&sample_size),
            "the sample size must be from 2 to {MAX_SEQUENCES}"
        );
        let command = Command { sample_size, demes: 1, ..Command::default() };
        let mut parser = Parser { words: words.iter().peekable(), command };
        while let Some(word) = parser.words.next() {
            parser.flag(word)?;
        }
        Ok(parser.command)
    }

    /// The last flag that does this.
    pub fn find(&self, action: Action) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| flag.action == action)
    }

    /// Puts one replicate's parameters into a copy of the numbers.
    pub fn fill(&self, parameters: &[f64], numbers: &mut [f64]) -> Result<()> {
        for &Blank { number, parameter, role, flag } in &self.blanks {
            let (name, value) = (&self.parameters[parameter], parameters[parameter]);
            // A prior may draw a rate that is all but 0.
            let value = if value.abs() < SMALLEST && role != Role::Positive { 0.0 } else { value };
            role.check(value)
                .map_err(|wanted| Error::Input(format!("{flag} needs {wanted}, but {name} is {value:?}")))?;
            numbers[number] = value;
        }
        Ok(())
    }
}
