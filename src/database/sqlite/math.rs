//! SQLite's math functions, which the bundled build leaves out unless it is given a flag.

use std::ffi::{CStr, c_int};

use libsqlite3_sys as ffi;
use sqlx::sqlite::LockedSqliteHandle;

use super::handle::succeeded;

enum Math {
    Constant(f64),
    Unary(fn(f64) -> f64),
    /// Leaves an integer as it is.
    Rounding(fn(f64) -> f64),
    /// NULL unless the argument is above zero.
    Logarithm(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

static FUNCTIONS: [(&CStr, Math); 30] = [
    (c"pi", Math::Constant(std::f64::consts::PI)),
    (c"acos", Math::Unary(f64::acos)),
    (c"acosh", Math::Unary(f64::acosh)),
    (c"asin", Math::Unary(f64::asin)),
    (c"asinh", Math::Unary(f64::asinh)),
    (c"atan", Math::Unary(f64::atan)),
    (c"atanh", Math::Unary(f64::atanh)),
    (c"cos", Math::Unary(f64::cos)),
    (c"cosh", Math::Unary(f64::cosh)),
    (c"degrees", Math::Unary(f64::to_degrees)),
    (c"exp", Math::Unary(f64::exp)),
    (c"radians", Math::Unary(f64::to_radians)),
    (c"sin", Math::Unary(f64::sin)),
    (c"sinh", Math::Unary(f64::sinh)),
    (c"sqrt", Math::Unary(f64::sqrt)),
    (c"tan", Math::Unary(f64::tan)),
    (c"tanh", Math::Unary(f64::tanh)),
    (c"ceil", Math::Rounding(f64::ceil)),
    (c"ceiling", Math::Rounding(f64::ceil)),
    (c"floor", Math::Rounding(f64::floor)),
    (c"trunc", Math::Rounding(f64::trunc)),
    (c"ln", Math::Logarithm(f64::ln)),
    (c"log", Math::Logarithm(f64::log10)),
    (c"log10", Math::Logarithm(f64::log10)),
    (c"log2", Math::Logarithm(f64::log2)),
    (c"atan2", Math::Binary(f64::atan2)),
    (
        c"log",
        Math::Binary(|base, number| if base > 1.0 && number > 0.0 { number.log(base) } else { f64::NAN }),
    ),
    (c"mod", Math::Binary(|number, divisor| number % divisor)),
    (c"pow", Math::Binary(f64::powf)),
    (c"power", Math::Binary(f64::powf)),
];

pub(super) fn register(handle: &mut LockedSqliteHandle) -> Result<(), sqlx::Error> {
    let database = handle.as_raw_handle().as_ptr();
    let flags = ffi::SQLITE_UTF8 | ffi::SQLITE_DETERMINISTIC | ffi::SQLITE_INNOCUOUS;
    FUNCTIONS.iter().try_for_each(|(name, math)| {
        let arguments = match math {
            Math::Constant(_) => 0,
            Math::Unary(_) | Math::Rounding(_) | Math::Logarithm(_) => 1,
            Math::Binary(_) => 2,
        };
        let data = std::ptr::from_ref(math).cast_mut().cast();
        // SAFETY: the handle is locked, and `data` points to a static that `call` only reads.
        succeeded(unsafe {
            ffi::sqlite3_create_function_v2(
                database,
                name.as_ptr(),
                arguments,
                flags,
                data,
                Some(call),
                None,
                None,
                None,
            )
        })
    })
}

unsafe extern "C" fn call(
    context: *mut ffi::sqlite3_context,
    _: c_int,
    arguments: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: `register` gave a `Math` as the user data, and the number of arguments read here.
    unsafe {
        let kind = |index| ffi::sqlite3_value_numeric_type(*arguments.add(index));
        let number = |index| {
            let is_number = matches!(kind(index), ffi::SQLITE_INTEGER | ffi::SQLITE_FLOAT);
            is_number.then(|| ffi::sqlite3_value_double(*arguments.add(index)))
        };
        let result = match &*ffi::sqlite3_user_data(context).cast::<Math>() {
            Math::Constant(value) => Some(*value),
            Math::Rounding(_) if kind(0) == ffi::SQLITE_INTEGER => {
                return ffi::sqlite3_result_value(context, *arguments);
            }
            Math::Unary(function) | Math::Rounding(function) => number(0).map(function),
            Math::Logarithm(function) => number(0).filter(|number| *number > 0.0).map(function),
            Math::Binary(function) => number(0).zip(number(1)).map(|(one, other)| function(one, other)),
        };
        // SQLite stores NaN as NULL.
        ffi::sqlite3_result_double(context, result.unwrap_or(f64::NAN));
    }
}
