//! Room for long columns.

use crate::table::Draft;

/// An empty column with room for about `rows` values.
pub(super) fn column_for(rows: usize) -> Draft {
    let mut column = Draft::with_room(rows.saturating_add(rows / 16));
    if let Some(room) = column.room().get_mut(..rows) {
        prefer_huge_pages(room);
    }
    column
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
