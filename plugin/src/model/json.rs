//! Lenient reading of glTF's JSON. Exporters write `-1`, `null` or nothing for an absent value,
//! and one such field must not cost the avatar its other features.

use bevy::prelude::*;
use serde_json::Value;

/// Each method gives `None`, nothing or the default for a value of another type.
pub(crate) trait Json {
    fn as_index(&self) -> Option<usize>;
    fn items(&self) -> &[Value];
    fn number_or(&self, default: f32) -> f32;
    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N];

    fn indices(&self) -> impl Iterator<Item = usize> {
        self.items().iter().filter_map(Value::as_index)
    }

    fn vec3_or(&self, default: Vec3) -> Vec3 {
        self.numbers_or(default.into()).into()
    }
}

impl Json for Value {
    fn as_index(&self) -> Option<usize> {
        self.as_u64()?.try_into().ok()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn number_or(&self, default: f32) -> f32 {
        self.as_f64().map(|number| number as f32).filter(|it| it.is_finite()).unwrap_or(default)
    }

    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N] {
        std::array::from_fn(|index| self[index].number_or(default[index]))
    }
}

/// The item of `array` that `index` refers to, or null.
pub(crate) fn item<'a>(array: &'a Value, index: &Value) -> &'a Value {
    index.as_index().map_or(&Value::Null, |index| &array[index])
}
