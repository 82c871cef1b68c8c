//! The bundled data sets, embedded so that every wheel and benchmark has them.

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../data/", $name)))),+]
    };
}

/// The names and contents of the files in `data/`.
pub const FILES: &[(&str, &str)] = files![
    "catalogue.toml",
    "griffiths-tavare-1994.tsv",
    "wakeley-2009.tsv",
    "simulated-20.tsv",
    "simulated-100.tsv",
    "simulated-1000.tsv",
    "simulated-growth.fasta",
];
