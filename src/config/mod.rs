//! Settings: the key registry, the layers and trust.
