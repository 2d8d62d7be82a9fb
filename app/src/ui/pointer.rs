//! Working the panel with the mouse or the laser.

use bevy::prelude::*;

use super::Panel;
use super::nodes::Target;
use super::sheet::{Look, Sheet};
use crate::Stage;

pub fn plugin(app: &mut App) {
    app.init_resource::<Pointer>().add_systems(Update, point.in_set(Stage::Point));
}

/// Whatever points at the panel's surface, be that the window or a board.
#[derive(Resource, Default)]
pub struct Pointer {
    /// In physical pixels from the top left.
    pub at: Option<Vec2>,
    pub is_down: bool,
    pub went_down: bool,
    /// The panel's answer: the pointer is on it, or drags one of its sliders.
    pub is_taken: bool,
}

pub(super) fn point(
    panel: Single<(&mut Sheet, &ComputedNode, &UiGlobalTransform), With<Panel>>,
    targets: Query<(&Target, &ComputedNode, &UiGlobalTransform, &mut BackgroundColor)>,
    mut pointer: ResMut<Pointer>,
    mut dragged: Local<Option<String>>,
) {
    let (mut sheet, outline, place) = panel.into_inner();
    let at = pointer.at.unwrap_or(Vec2::MIN);
    dragged.take_if(|_| !pointer.is_down || pointer.at.is_none());
    pointer.is_taken = dragged.is_some() || outline.contains_point(*place, at);

    let mut ends_typing = pointer.went_down;
    for (Target { widget, color }, node, place, mut background) in targets {
        let is_under = node.contains_point(*place, at);
        let is_pressed = is_under && pointer.went_down;
        if is_pressed {
            ends_typing = !matches!(widget.look, Look::Key | Look::Field { is_open: true, .. });
            *dragged = matches!(widget.look, Look::Slider { .. }).then(|| widget.id.clone());
        }
        if (is_pressed || dragged.as_ref() == Some(&widget.id))
            && let Some(from_centre) = node.normalize_point(*place, at)
        {
            sheet.touch(&widget.id, from_centre.x + 0.5);
        }
        background.set_if_neq(BackgroundColor(if is_under { color.lighter(0.04) } else { *color }));
    }
    if ends_typing {
        sheet.finish_typing();
    }
}
