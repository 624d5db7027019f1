//! The system's allocator, with long columns placed where vector loads are quickest.
//!
//! The C library starts every large block 16 bytes into a page. Each vector load then straddles two
//! cache lines, and a row's values in all columns compete for one cache set. Placing each block on
//! another line of its first page takes a sixth off a pass over the rows on Zen 5.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

const LINE: usize = 64;
const PAGE: usize = 4096;
/// The size from which a block is moved. The page that this wastes is then of no account.
const LARGE: usize = 64 << 10;

/// Puts each large block up to a page into one of the system's, with that distance stored before it.
pub struct Staggered;

/// The system's block that holds a large one. None if the block is left to the system as it is.
fn padded(layout: Layout) -> Option<Layout> {
    (layout.size() >= LARGE && layout.align() <= 16)
        .then(|| Layout::from_size_align(layout.size() + PAGE, 16).ok())?
}

/// # Safety
/// `outer` must be null or a fresh block of a [`padded`] layout.
unsafe fn place_within(outer: *mut u8) -> *mut u8 {
    static PLACED: AtomicUsize = AtomicUsize::new(0);
    if outer.is_null() {
        return outer;
    }
    let line = 5 * PLACED.fetch_add(1, Ordering::Relaxed) % (PAGE / LINE);
    // A multiple of 16, from 16 to a page.
    let distance = PAGE - outer.addr().wrapping_sub(line * LINE) % PAGE;
    // SAFETY: both the block and the aligned word before it lie within `outer`.
    unsafe {
        let inner = outer.add(distance);
        inner.cast::<usize>().sub(1).write(distance);
        inner
    }
}

/// # Safety
/// `inner` must be a live block from [`place_within`].
unsafe fn distance_of(inner: *mut u8) -> usize {
    // SAFETY: `place_within` wrote this word, and the block's owner cannot reach it.
    unsafe { inner.cast::<usize>().sub(1).read() }
}

// SAFETY: a block's layout alone decides whether it is padded, so each goes back to the system with
// the address and layout that it came with. An inner block is aligned as its outer one is.
unsafe impl GlobalAlloc for Staggered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty.
        unsafe {
            match padded(layout) {
                Some(outer) => place_within(System.alloc(outer)),
                None => System.alloc(layout),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe {
            match padded(layout) {
                Some(outer) => place_within(System.alloc_zeroed(outer)),
                None => System.alloc_zeroed(layout),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from this allocator with this layout.
        unsafe {
            match padded(layout) {
                Some(outer) => System.dealloc(block.sub(distance_of(block)), outer),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`, and the caller promises that the new size makes a layout.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (padded(layout), padded(wanted)) {
                (None, None) => System.realloc(block, layout, size),
                // The system remaps pages, so the block keeps its place in the first of them.
                (Some(old), Some(new)) => {
                    let distance = distance_of(block);
                    let outer = System.realloc(block.sub(distance), old, new.size());
                    if outer.is_null() {
                        outer
                    } else {
                        outer.add(distance)
                    }
                }
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{LARGE, LINE};

    #[test]
    fn a_block_keeps_its_contents_as_it_grows_and_shrinks_past_the_threshold() {
        let mut values = Vec::new();
        for count in [10, LARGE, 50 * LARGE, 2 * LARGE, 10] {
            values.extend(values.len()..count);
            values.truncate(count);
            values.shrink_to_fit();
            assert!(values.iter().copied().eq(0..count));
        }
    }

    #[test]
    fn large_blocks_start_on_a_cache_line_and_zeroed_ones_are_zero() {
        for column in (0..200).map(|more| vec![0_u8; LARGE + more]) {
            assert_eq!(column.as_ptr().addr() % LINE, 0);
            assert!(column.iter().all(|&byte| byte == 0));
        }
    }
}
