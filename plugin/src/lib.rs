//! Networked avatars that hold hands, for Bevy.
