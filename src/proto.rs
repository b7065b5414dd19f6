//! The API's messages, which are also the data types of every module.

#![allow(clippy::large_enum_variant, reason = "the code is generated")]

include!(concat!(env!("OUT_DIR"), "/evidence.v1.rs"));

/// The encoded `FileDescriptorSet` of the API, with its imports.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

impl Ratio {
    pub fn of(met: usize, total: usize) -> Self {
        Self { met: met as u32, total: total as u32 }
    }
}
