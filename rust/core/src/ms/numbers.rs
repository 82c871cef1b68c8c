//! Numbers as C's `printf` writes them.

use std::io::Write;

const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

pub fn whole(out: &mut Vec<u8>, value: usize) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// `%width.decimals f`, for up to 15 decimals.
#[inline(always)]
pub fn fixed(out: &mut Vec<u8>, value: f64, width: usize, decimals: usize) {
    let scaled = value.abs() * POWERS[decimals] + 0.5;
    let mut digits = scaled as i64 as u64;
    // The product may have been rounded across a tie, which only the exact and slow routine can tell.
    if !(scaled < 1e12 && (scaled - digits as i64 as f64 - 0.5).abs() < 0.499) {
        write!(out, "{value:width$.decimals$}").expect("memory can be written to");
        return;
    }
    // The text ends at the middle, so that a copy of constant length can take it from wherever it begins.
    let (mut text, mut start) = ([b' '; 48], 24);
    let mut put = |byte: u8| {
        start -= 1;
        text[start % 24] = byte;
    };
    for _ in 0..decimals {
        put(b'0' + (digits % 10) as u8);
        digits /= 10;
    }
    if decimals > 0 {
        put(b'.');
    }
    loop {
        put(b'0' + (digits % 10) as u8);
        digits /= 10;
        if digits == 0 {
            break;
        }
    }
    if value < 0.0 {
        put(b'-');
    }
    let start = start.min(24 - width);
    out.extend_from_slice(&text[start..start + 24]);
    out.truncate(out.len() - start);
}

/// `%.digits g`.
pub fn general(out: &mut Vec<u8>, value: f64, digits: usize) {
    if (0.0..POWERS[digits]).contains(&value) && value as usize as f64 == value {
        return whole(out, value as usize);
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    out.extend(
        match (-4..digits as i32).contains(&exponent) {
            true => trim(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)),
            false => format!("{}e{exponent:+03}", trim(mantissa)),
        }
        .bytes(),
    );
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn fixed_matches_the_exact_routine() {
        let mut rng = crate::support::random::stream(1, 0);
        for case in 0..200_000 {
            let tie = f64::from(rng.random_range(-999..999)) / 128.0;
            let value = if case % 4 == 0 {
                tie
            } else {
                rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-8..16))
            };
            let (mut out, decimals) = (vec![], rng.random_range(0..16));
            fixed(&mut out, value, 6, decimals);
            assert_eq!(String::from_utf8(out).unwrap(), format!("{value:6.decimals$}"));
        }
    }

    #[test]
    fn general_matches_c() {
        for (value, digits, text) in [
            (0.0, 6, "0"),
            (0.114615123, 6, "0.114615"),
            (0.00012, 6, "0.00012"),
            (1.5e-5, 6, "1.5e-05"),
            (999999.7, 6, "1e+06"),
            (10.0 / 3.0, 15, "3.33333333333333"),
            (1200.0, 15, "1200"),
        ] {
            let mut out = vec![];
            general(&mut out, value, digits);
            assert_eq!(String::from_utf8(out).unwrap(), text);
        }
    }
}
