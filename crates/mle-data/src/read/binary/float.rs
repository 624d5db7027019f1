//! Four-byte floats as the decimals that were typed.

/// The shortest decimal that rounds to `x`, so that a stored 0.2 is 0.2 and not 0.200000003.
///
/// It is `x` printed and parsed, at a fraction of the cost: a whole number of at most nine digits
/// and a power of ten up to 10^22 are exact as doubles, so their quotient rounds correctly.
#[inline]
pub fn shortest(x: f32) -> f64 {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    // Adding this to a double leaves no room for a fraction.
    const ONES: f64 = 6_755_399_441_055_744.0;
    let wide = f64::from(x);
    // Whole numbers are often identifiers or counts, and stay as they are.
    if !x.is_finite() || x as i64 as f32 == x {
        return wide;
    }
    let binary_exponent = (x.to_bits() >> 23 & 0xFF) as i32 - 127;
    // With this many decimals there are at most six digits, and those always survive four bytes.
    let decimals = usize::try_from(4 - ((binary_exponent * 1233) >> 12)).unwrap_or(0);
    let rounded = |power: &f64| (wide * power + ONES - ONES) / power;
    let candidates = POWERS.get(decimals..).filter(|_| x.abs() < 1e9);
    let mut candidates = candidates.unwrap_or_default().iter().map(rounded);
    (candidates.find(|&decimal| decimal as f32 == x)).unwrap_or_else(|| printed(x))
}

#[cold]
fn printed(x: f32) -> f64 {
    format!("{x:e}").parse().unwrap_or(f64::from(x))
}

#[cfg(test)]
mod tests {
    use super::{printed, shortest};

    #[test]
    fn it_is_as_short_as_what_rust_prints() {
        let digits = |x: f64| format!("{x:e}").find('e');
        for x in (0..u32::MAX).step_by(19_997).map(f32::from_bits) {
            if x.fract() != 0.0 && x.is_finite() {
                assert_eq!(shortest(x) as f32, x);
                assert_eq!(digits(shortest(x)), digits(printed(x)), "{x:e}");
            }
        }
        for thousandths in -200_000..200_000 {
            let typed = f64::from(thousandths) / 1000.0;
            assert_eq!(shortest(typed as f32), typed);
        }
        assert_eq!(shortest(123_456_792.0), 123_456_792.0);
    }
}
