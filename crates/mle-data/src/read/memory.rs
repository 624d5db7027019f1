//! Room for long columns.

use super::ReadFault;

/// An empty column with room for about `rows` values. The room is only a hint: memory that is
/// never written costs nothing, and a refusal shows when the values come.
pub(super) fn column_for(rows: usize) -> Vec<f64> {
    let mut column = Vec::new();
    if column
        .try_reserve_exact(rows.saturating_add(rows / 16))
        .is_ok()
    {
        prefer_huge_pages(&mut column.spare_capacity_mut()[..rows]);
    }
    column
}

/// Appends to a column, failing rather than aborting when memory runs out.
pub(super) fn append(column: &mut Vec<f64>, values: &[f64]) -> Result<(), ReadFault> {
    column.try_reserve(values.len())?;
    column.extend_from_slice(values);
    Ok(())
}

/// Faulting in fresh memory 4 KiB at a time takes about as long as parsing the numbers that fill it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(room: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = room.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(room).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside `room`, and this advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_room: &mut [T]) {}
