//! Limits, well above real use, that keep a damaged file from taking all memory or time.

/// The longest row of a text file, in bytes.
pub const ROW_BYTES: usize = 32 << 20;

/// The most columns in a text file.
pub const COLUMNS: usize = 200_000;

/// What compressed data may always expand to, in bytes.
pub const EXPANSION_ALLOWANCE: u64 = 64 << 20;

/// How many times their own size compressed data may expand to beyond the allowance.
pub const EXPANSION_RATIO: u64 = 250;

/// The most bytes that `compressed` bytes may expand to.
pub fn expanded(compressed: u64) -> u64 {
    EXPANSION_ALLOWANCE.saturating_add(compressed.saturating_mul(EXPANSION_RATIO))
}
