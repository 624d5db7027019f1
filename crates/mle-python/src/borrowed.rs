//! Python's arrays as columns, without a copy.
//!
//! A column is an `Arc<Vec<f64>>`, which is changed or freed only by its last holder. Here a vector
//! is laid over the array's memory, and one share of it is kept until no other is left. The vector
//! is then forgotten and the array released, so Rust never writes, grows or frees that memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::buffer::PyBuffer;

struct Borrowed {
    values: Arc<Vec<f64>>,
    /// While this is held, the array can be neither freed nor resized.
    array: PyBuffer<f64>,
}

fn all() -> MutexGuard<'static, Vec<Borrowed>> {
    static ALL: Mutex<Vec<Borrowed>> = Mutex::new(Vec::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The array's own values, or the array back if they do not lie side by side.
#[allow(unsafe_code)]
pub fn borrow(array: PyBuffer<f64>) -> Result<Arc<Vec<f64>>, PyBuffer<f64>> {
    let Some(slice) = array.as_slice_ptr() else {
        return Err(array);
    };
    // SAFETY: the memory is aligned and initialised, and outlives the vector. It is not the global
    // allocator's, so the vector must never reach that; the share in `all` sees to it.
    let values = unsafe { Vec::from_raw_parts(slice.as_ptr().cast(), slice.len(), slice.len()) };
    let values = Arc::new(values);
    let share = Arc::clone(&values);
    all().push(Borrowed { values, array });
    Ok(share)
}

/// Releases the arrays that no column uses any longer.
pub fn give_back_unused() {
    let is_unused = |own: &mut Borrowed| Arc::strong_count(&own.values) == 1;
    // Releasing an array can run Python code, so it waits until the lock is free.
    let unused = Vec::from_iter(all().extract_if(.., is_unused));
    for Borrowed { values, array } in unused {
        std::mem::forget(Arc::into_inner(values));
        drop(array);
    }
}
