//! Checking what a picture has in it.

use std::path::Path;

use image::{Rgb, RgbImage};

/// Left, top, right and bottom, in a window of 1280 by 720.
pub type Area = [u32; 4];

/// Where the app's own partner stands.
pub const PARTNER: Area = [190, 330, 440, 540];
/// Where someone who stands opposite is, from the chest up.
pub const OPPOSITE: Area = [500, 200, 760, 480];

#[derive(Clone)]
pub struct Picture(RgbImage);

impl Picture {
    pub fn open(path: &Path) -> Self {
        Self(image::open(path).unwrap().into_rgb8())
    }

    /// Xvfb's framebuffer: a header of big-endian words, and at the end rows of BGRX.
    pub fn from_xwd(bytes: &[u8]) -> Self {
        let [width, height] =
            [16, 20].map(|at| u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap()));
        let pixels = bytes[bytes.len() - (4 * width * height) as usize..].chunks(4);
        let rgb = pixels.flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
        Self(RgbImage::from_raw(width, height, rgb).unwrap())
    }

    pub fn keep(&self, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pictures");
        std::fs::create_dir_all(&folder).unwrap();
        self.0.save(folder.join(format!("app {name}.png"))).unwrap();
    }

    /// How much of `area` has a colour that `is` picks, from 0 to 1.
    pub fn share(&self, area: Area, is: impl Fn([i32; 3]) -> bool) -> f32 {
        self.pixels(area).filter(|&pixel| is(pixel)).count() as f32
            / self.pixels(area).count() as f32
    }

    /// How much of `area` is clearly another colour in `other`.
    pub fn change(&self, other: &Self, area: Area) -> f32 {
        let differs = |(a, b): &([i32; 3], [i32; 3])| (0..3).any(|at| (a[at] - b[at]).abs() > 20);
        self.pixels(area).zip(other.pixels(area)).filter(differs).count() as f32
            / self.pixels(area).count() as f32
    }

    fn pixels(&self, area: Area) -> impl Iterator<Item = [i32; 3]> {
        let [left, top, right, bottom] = area.map(|edge| edge * self.0.width() / 1280);
        let places = (top..bottom).flat_map(move |y| (left..right).map(move |x| (x, y)));
        places.map(|(x, y)| self.0[(x, y)]).map(|Rgb(pixel)| pixel.map(i32::from))
    }
}

/// The partner.
pub fn is_pink([r, g, b]: [i32; 3]) -> bool {
    r > g + 20 && b > g + 20
}

/// The second player of a scene, and the panelling.
pub fn is_teal([r, g, b]: [i32; 3]) -> bool {
    g > r + 30 && b > r + 25 && (g - b).abs() < 25
}

pub fn is_oak([r, g, b]: [i32; 3]) -> bool {
    r > g + 15 && g > b + 15
}

/// What is switched on, on the panel.
pub fn is_amber([r, g, b]: [i32; 3]) -> bool {
    r > 240 && (180..210).contains(&g) && b < 130
}

/// The text of a warning.
pub fn is_salmon([r, g, b]: [i32; 3]) -> bool {
    r > g + 50 && (g - b).abs() < 20
}

/// The plate behind a label.
pub fn is_plate([r, g, b]: [i32; 3]) -> bool {
    r < 35 && g < 35 && b < 45
}
