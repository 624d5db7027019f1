//! Rust values that Python holds for us.

use std::any::Any;
use std::ffi::CStr;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const NAME: &CStr = c"mle._mle.Handle";

type Held = Arc<dyn Any + Send + Sync>;

/// A shared value, which Python sees as an opaque capsule.
pub struct Handle<T>(pub Arc<T>);

impl<T> Handle<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<'py, T: Any + Send + Sync> IntoPyObject<'py> for Handle<T> {
    type Target = PyCapsule;
    type Output = Bound<'py, PyCapsule>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        PyCapsule::new_with_value_and_destructor(py, self.0 as Held, NAME, |held, _| {
            drop(held);
            crate::borrowed::give_back_unused();
        })
    }
}

impl<T: Any + Send + Sync> FromPyObject<'_, '_> for Handle<T> {
    type Error = PyErr;

    #[allow(unsafe_code)]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let pointer = object.cast::<PyCapsule>()?.pointer_checked(Some(NAME))?;
        // SAFETY: only `into_pyobject` makes capsules of this name, and this one is alive.
        let held = Arc::clone(unsafe { pointer.cast::<Held>().as_ref() });
        let value = held.downcast().map(Self);
        value.map_err(|_| PyTypeError::new_err("a handle of another kind"))
    }
}
