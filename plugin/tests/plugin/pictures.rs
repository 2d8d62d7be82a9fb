//! What is really drawn, with any Vulkan driver. The pictures are left in `target/tmp/pictures`.

use std::path::Path;
use std::sync::mpsc;

use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_handfast::prelude::*;
use bevy_handfast::{DebugGizmos, ScenePlayback};
use image::RgbImage;

use crate::figures::dance;
use crate::support::*;

pub const SIZE: u32 = 480;
const LEAD: PlayerId = PlayerId(0);

pub struct Studio {
    pub app: App,
    pub camera: Entity,
    film: Handle<Image>,
}

pub fn keep_picture(name: &str, picture: &RgbImage) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pictures");
    std::fs::create_dir_all(&folder).unwrap();
    picture.save(folder.join(format!("{name}.png"))).unwrap();
}

impl Studio {
    pub fn new() -> Self {
        let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
        let mut app = start((windowless().set(render), HandfastPlugins));
        let film = Image::new_target_texture(SIZE, SIZE, TextureFormat::Rgba8UnormSrgb, None);
        let film = app.world_mut().add_asset(film);
        let world = app.insert_resource(ClearColor(Color::srgb(0.2, 0.24, 0.3))).world_mut();
        world.insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() });
        let sun = DirectionalLight { illuminance: 3500.0, ..default() };
        world.spawn((sun, Transform::from_xyz(2.0, 3.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y)));
        let lens = Projection::from(PerspectiveProjection { near: 0.02, ..default() });
        let camera = world
            .spawn((Camera3d::default(), Msaa::Off, lens, RenderTarget::from(film.clone())))
            .id();
        let mut studio = Self { app, camera, film };
        studio.roll(false);
        studio
    }

    /// Time stands still while the camera runs.
    fn roll(&mut self, is_rolling: bool) {
        self.app.world_mut().get_mut::<Camera>(self.camera).unwrap().is_active = is_rolling;
        self.app.stride(if is_rolling { 0 } else { 6 });
    }

    fn dance_until(&mut self, seconds: f64) {
        while self.app.world().resource::<ScenePlayback>().seconds() < seconds {
            self.app.update();
        }
    }

    pub fn picture(&mut self, from: Vec3, at: Vec3) -> RgbImage {
        self.roll(true);
        let view = Transform::from_translation(from).looking_at(at, Vec3::Y);
        self.app.world_mut().entity_mut(self.camera).insert(view);
        (0..2).for_each(|_| self.app.update());
        let (sender, receiver) = mpsc::channel();
        (self.app.world_mut().spawn(Screenshot::image(self.film.clone())))
            .observe(move |shot: On<ScreenshotCaptured>| sender.send(shot.image.clone()).unwrap());
        let mut picture = None;
        self.app.wait("picture", |_| {
            picture = receiver.try_recv().ok();
            picture.is_some()
        });
        self.roll(false);
        picture.unwrap().try_into_dynamic().unwrap().to_rgb8()
    }

    /// The share of the picture that is not background.
    fn shoot(&mut self, name: &str, from: Vec3, at: Vec3) -> f32 {
        let picture = self.picture(from, at);
        keep_picture(name, &picture);
        let is_background = |[r, g, b]: [u8; 3]| {
            (44..58).contains(&r) && (54..68).contains(&g) && (68..82).contains(&b)
        };
        picture.pixels().filter(|pixel| !is_background(pixel.0)).count() as f32
            / (SIZE * SIZE) as f32
    }

    fn eyes(&self, player: PlayerId) -> (Vec3, Vec3) {
        let player = self.app.peer().player(player).unwrap();
        let head = player.shown[Bone::Head];
        (head * player.skeleton.eye(), head.rotation * Vec3::Z)
    }

    /// The local player's right palm, and the way out from between the couple on that side.
    fn held_hand(&self) -> (Vec3, Vec3) {
        let me = self.app.peer().id();
        let across = (self.eyes(LEAD).0 - self.eyes(me).0).cross(Vec3::Y).normalize();
        (self.app.palm(me, Side::Right).position, across)
    }

    fn photograph_dance(&mut self, avatar: Option<&str>) {
        let name = avatar.unwrap_or("mannequin");
        dance(&mut self.app, avatar);
        let size = self.app.peer().skeleton().height();
        for &seconds in if avatar.is_some() { &[3.5][..] } else { &[3.5, 12.0] } {
            self.dance_until(seconds);
            let (hand, across) = self.held_hand();
            for (view, out, up) in [("above", 0.12, 0.22), ("side", 0.25, -0.02)] {
                let from = hand + (across * out + Vec3::Y * up) * size;
                let covered = self.shoot(&format!("{name}-{seconds}-{view}"), from, hand);
                assert!(covered > 0.03, "{name}: {covered}");
            }
        }
        let (hand, across) = self.held_hand();
        let middle = hand.with_y(0.5 * size);
        let covered = self.shoot(
            &format!("{name}-couple"),
            middle + (across * 1.4 + Vec3::Y * 0.25) * size,
            middle,
        );
        assert!((0.05..0.7).contains(&covered), "{name}: {covered}");
    }

    /// A face is seen from 40 cm, but not by its wearer, nor from 8 cm, where it would fill the view.
    fn check_heads(&mut self, avatar: Option<&str>) {
        let name = avatar.unwrap_or("mannequin");
        let (eyes, ahead) = self.eyes(LEAD);
        let near = self.shoot(&format!("{name}-faded"), eyes + ahead * 0.08, eyes);
        assert!(near < 0.5, "{name}: {near}");

        let (eyes, ahead) = self.eyes(self.app.peer().id());
        let lead = self.app.figure(LEAD).unwrap().id();
        self.app.world_mut().entity_mut(lead).insert(Visibility::Hidden);
        let mirrored =
            self.shoot(&format!("{name}-mirror"), eyes + ahead * 0.4, eyes + Vec3::Y * 0.08);
        self.app.world_mut().entity_mut(self.camera).insert(FirstPerson);
        let own = self.shoot(&format!("{name}-own"), eyes + ahead * 0.4, eyes + Vec3::Y * 0.08);
        self.app.world_mut().entity_mut(self.camera).remove::<FirstPerson>();
        assert!(mirrored > own + 0.1, "{name}: {mirrored} {own}");
    }
}

#[test]
#[ignore = "needs Vulkan and ../shared/data"]
fn held_hands_heads_and_gizmos_are_drawn() {
    let mut studio = Studio::new();
    for avatar in [
        None,
        Some("godette.vrm"),
        Some("quaternius-female.glb"),
        Some("AnimationLibrary_Godot_Standard.gltf"),
    ] {
        studio.photograph_dance(avatar);
        studio.check_heads(avatar);
    }
    let mut view = |name, gizmos| {
        studio.app.insert_resource(gizmos);
        studio.shoot(name, Vec3::new(2.0, 1.2, 1.0), Vec3::Y)
    };
    assert!(view("gizmos", DebugGizmos::ALL) > view("plain", DebugGizmos::default()) + 0.02);
    assert!(studio.app.take::<Problem>().is_empty());
}
