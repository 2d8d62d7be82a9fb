//! VRM, glTF and BVH avatars and motion: bone mapping, retargeting and export.
