//! Charts, from a form that names columns to a PNG.
