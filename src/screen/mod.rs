//! The scanner as the settings shape it.
