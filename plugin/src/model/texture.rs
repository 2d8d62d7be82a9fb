//! Decoding a file's images, within limits.

use std::collections::BTreeMap;
use std::io::Cursor;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use handfast::avatars::Contents;
use image::{ImageReader, ImageResult, Limits, RgbaImage};
use serde_json::Value;

use super::json::{Json, item};
use super::{Allowance, DecodeError};

/// The width and height that every desktop graphics driver takes, in pixels.
const MAX_SIDE: u32 = 8192;

const REPEAT: usize = 10497;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;
const NEAREST: usize = 9728;
const LINEAR: usize = 9729;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ColorSpace {
    Srgb,
    Linear,
}

/// A glTF sampler's `wrapS`, `wrapT` and `magFilter`, as OpenGL's numbers.
type Sampling = [usize; 3];

/// Decodes an image when a material first uses it.
pub(super) struct Textures<'a> {
    contents: &'a Contents<'a>,
    assets: &'a AssetServer,
    /// By image, since Bevy keeps a sampler with its image.
    decoded: BTreeMap<(usize, ColorSpace, Sampling), Handle<Image>>,
    bytes: Allowance,
}

impl<'a> Textures<'a> {
    pub fn new(contents: &'a Contents<'a>, assets: &'a AssetServer) -> Self {
        let bytes = Allowance::new(1 << 30, "bytes of decoded images");
        Self { contents, assets, decoded: BTreeMap::new(), bytes }
    }

    /// The texture that a material refers to, if `reference` names one.
    pub fn get(
        &mut self,
        reference: &Value,
        space: ColorSpace,
    ) -> Result<Option<Handle<Image>>, DecodeError> {
        let file = self.contents.json();
        let texture = item(&file["textures"], &reference["index"]);
        let webp = &texture["extensions"]["EXT_texture_webp"];
        let Some(index) = webp["source"].as_index().or(texture["source"].as_index()) else {
            return Ok(None);
        };
        let key = (index, space, self.sampling(reference));
        if !self.decoded.contains_key(&key) {
            let pixels = decode(self.contents.image(index)?)
                .map_err(|cause| DecodeError::Image { index, cause })?;
            self.bytes.spend(pixels.len())?;
            let mut image = with_mipmaps(pixels, space);
            image.sampler = sampler(key.2);
            self.decoded.insert(key, self.assets.add(image));
        }
        Ok(self.decoded.get(&key).cloned())
    }

    /// One white pixel, which is sampled as the texture that `reference` names is.
    pub fn blank_like(&self, reference: &Value) -> Handle<Image> {
        let mut image =
            with_mipmaps(RgbaImage::from_pixel(1, 1, [255; 4].into()), ColorSpace::Srgb);
        image.sampler = sampler(self.sampling(reference));
        self.assets.add(image)
    }

    fn sampling(&self, reference: &Value) -> Sampling {
        let file = self.contents.json();
        let sampler =
            item(&file["samplers"], &item(&file["textures"], &reference["index"])["sampler"]);
        [("wrapS", REPEAT), ("wrapT", REPEAT), ("magFilter", LINEAR)]
            .map(|(key, default)| sampler[key].as_index().unwrap_or(default))
    }
}

fn decode(bytes: &[u8]) -> ImageResult<RgbaImage> {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader.decode()?.into_rgba8())
}

/// Bevy makes no mipmaps, and without them a partner's clothes shimmer in a headset.
fn with_mipmaps(pixels: RgbaImage, space: ColorSpace) -> Image {
    let size = Extent3d { width: pixels.width(), height: pixels.height(), ..default() };
    let format = match space {
        ColorSpace::Srgb => TextureFormat::Rgba8UnormSrgb,
        ColorSpace::Linear => TextureFormat::Rgba8Unorm,
    };
    let levels = size.max_mips(TextureDimension::D2);
    let mut data = pixels.into_raw();
    for level in 1..levels {
        let larger = size.mip_level_size(level - 1, TextureDimension::D2);
        append_halved(&mut data, larger.width as usize, larger.height as usize);
    }
    let usage = RenderAssetUsages::RENDER_WORLD;
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, usage);
    (image.data, image.texture_descriptor.mip_level_count) = (Some(data), levels);
    image
}

/// Appends the image at the end of `data` at half its size.
fn append_halved(data: &mut Vec<u8>, width: usize, height: usize) {
    let start = data.len() - 4 * width * height;
    let (right, down) = (if width > 1 { 4 } else { 0 }, if height > 1 { 4 * width } else { 0 });
    for y in 0..(height / 2).max(1) {
        for x in 0..(width / 2).max(1) {
            let corner = start + 8 * (y * width + x);
            for at in corner..corner + 4 {
                let upper = u16::from(data[at]) + u16::from(data[at + right]);
                let lower = u16::from(data[at + down]) + u16::from(data[at + down + right]);
                data.push(((upper + lower + 2) / 4) as u8);
            }
        }
    }
}

fn sampler([across, down, magnified]: Sampling) -> ImageSampler {
    let wrap = |mode| match mode {
        CLAMP_TO_EDGE => ImageAddressMode::ClampToEdge,
        MIRRORED_REPEAT => ImageAddressMode::MirrorRepeat,
        _ => ImageAddressMode::Repeat,
    };
    ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: wrap(across),
        address_mode_v: wrap(down),
        mag_filter: match magnified {
            NEAREST => ImageFilterMode::Nearest,
            _ => ImageFilterMode::Linear,
        },
        ..ImageSamplerDescriptor::linear()
    })
}
