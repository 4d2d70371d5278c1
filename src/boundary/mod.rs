//! Labels, fences, packets and their audit.
