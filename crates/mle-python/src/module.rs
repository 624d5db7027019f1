//! The module's entry point and its functions, without pyo3's macros.

use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;

/// Adds functions to a module. Each takes the interpreter, and then these positional arguments.
macro_rules! export {
    ($module:ident: $($name:ident($($argument:ident),*)),+) => {$(
        let function = pyo3::types::PyCFunction::new_closure($module.py(), None, None, |given, _| {
            #[allow(unused_mut, unused_variables, reason = "some take no arguments")]
            let mut positions = 0..;
            $(
                let $argument = given.get_item(positions.next().unwrap_or_default())?;
                let $argument = $argument.extract().map_err(Into::<PyErr>::into)?;
            )*
            pyo3::IntoPyObjectExt::into_py_any($name(given.py(), $($argument),*)?, given.py())
        })?;
        $module.add(stringify!($name), function)?;
    )+};
}
pub(crate) use export;

/// What Python calls on `import mle._mle`.
#[allow(unsafe_code, non_snake_case)]
#[unsafe(no_mangle)]
extern "C" fn PyInit__mle() -> *mut ffi::PyObject {
    let definition = Box::leak(Box::new(ffi::PyModuleDef {
        m_base: ffi::PyModuleDef_HEAD_INIT,
        m_name: c"_mle".as_ptr(),
        m_doc: std::ptr::null(),
        m_size: -1,
        m_methods: null_mut(),
        m_slots: null_mut(),
        m_traverse: None,
        m_clear: None,
        m_free: None,
    }));
    Python::attach(|py| {
        // SAFETY: the definition is never freed, and the call gives a new reference or an error.
        let module = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyModule_Create(definition)) };
        let filled = module.and_then(|module| crate::fill(module.cast()?).map(|()| module));
        let module = filled.map_err(|error| error.restore(py));
        module.map_or(null_mut(), Bound::into_ptr)
    })
}
