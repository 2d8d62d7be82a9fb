//! Shows each [`Sheet`] with Bevy's own buttons, sliders and text fields, and passes their events back.

use bevy::input_focus::InputFocus;
use bevy::picking::hover::HoverMap;
use bevy::prelude::*;
use bevy::text::{EditableText, TextCursorStyle};
use bevy::ui::Pressed;
use bevy::ui_widgets::{
    self, Activate, ActivateOnPress, Slider, SliderValue, TrackClick, ValueChange,
};

use super::sheet::{Kind, Sheet, Value, Widget};
use crate::base::Stage;
use crate::base::notices::Tone;

pub const PAPER: Color = Color::srgba(0.09, 0.09, 0.12, 0.97);
pub const ACCENT: Color = Color::srgb(1.0, 0.76, 0.42);
pub const INK: Color = Color::srgb(0.94, 0.93, 0.9);
const FAINT: Color = Color::srgb(0.68, 0.68, 0.72);
const WARNING: Color = Color::srgb(1.0, 0.55, 0.5);
const BUTTON: Color = Color::srgb(0.22, 0.22, 0.28);
const FIELD: Color = Color::srgb(0.04, 0.04, 0.06);
/// The most characters in a field, which is the longest address.
const LONGEST_FIELD: usize = 2048;

pub fn plugin(app: &mut App) {
    app.init_resource::<PointerOnUi>()
        .add_observer(|event: On<Activate>, mut sheets: Sheets| {
            sheets.send(event.entity, Value::Pressed);
        })
        .add_observer(|event: On<ValueChange<f32>>, mut sheets: Sheets| {
            sheets.send(event.source, Value::Share(event.value));
            // A drag starts from the slider's value, and may start in the frame of the press.
            sheets.commands.entity(event.source).try_insert(SliderValue(event.value));
        })
        .add_systems(Update, (hover.in_set(Stage::Ui), draw.in_set(Stage::Draw)));
}

/// Whether the mouse or the laser is on the UI or drags a slider, and so does nothing else.
#[derive(Resource, Default)]
pub struct PointerOnUi(pub bool);

/// The children of a sheet's node, each with what it shows.
#[derive(Component, Default)]
pub struct Drawn(Vec<(Widget, Option<Value>, Entity)>);

#[derive(bevy::ecs::system::SystemParam)]
pub(super) struct Sheets<'w, 's> {
    widgets: Query<'w, 's, (&'static Widget, &'static ChildOf)>,
    sheets: Query<'w, 's, &'static mut Sheet>,
    commands: Commands<'w, 's>,
}

impl Sheets<'_, '_> {
    /// Gives the user's input to the sheet that `widget` is on.
    pub fn send(&mut self, widget: Entity, value: Value) {
        if let Ok((widget, parent)) = self.widgets.get(widget)
            && let Ok(mut sheet) = self.sheets.get_mut(parent.parent())
        {
            sheet.input.push((widget.id.clone(), value));
        }
    }
}

fn hover(
    hovered: Res<HoverMap>,
    nodes: Query<(Entity, Option<&Widget>, Has<Pressed>, &mut BackgroundColor)>,
    mut pointer: ResMut<PointerOnUi>,
) {
    pointer.0 = false;
    for (entity, widget, is_pressed, mut background) in nodes {
        let is_hovered = hovered.values().any(|hits| hits.contains_key(&entity));
        pointer.0 |= is_hovered || is_pressed;
        if let Some(Kind::Button { is_lit: false } | Kind::Key) = widget.map(|it| it.kind) {
            background.set_if_neq(if is_hovered { BUTTON.lighter(0.04) } else { BUTTON }.into());
        }
    }
}

pub(super) fn draw(
    sheets: Query<(Entity, &mut Sheet, &mut Drawn, &mut Node, Option<&Children>)>,
    focus: Res<InputFocus>,
    mut commands: Commands,
) {
    for (root, mut sheet, mut drawn, node, children) in sheets {
        let display = if sheet.widgets.is_empty() { Display::None } else { Display::Flex };
        node.map_unchanged(|node| &mut node.display).set_if_neq(display);
        let mut old = std::mem::take(&mut drawn.0);
        for (widget, value) in std::mem::take(&mut *sheet).widgets {
            let kept = old.iter().position(|it| it.0 == widget).map(|index| old.remove(index));
            let (shown, entity) =
                kept.map_or_else(|| (None, spawn(&widget, &mut commands)), |it| (it.1, it.2));
            // A field that is being typed in gets its value again afterwards.
            let value = value.filter(|_| focus.get() != Some(entity));
            if let Some(value) = value.as_ref().filter(|_| value != shown) {
                show(value, commands.entity(entity));
            }
            drawn.0.push((widget, value, entity));
        }
        old.into_iter().for_each(|(.., entity)| commands.entity(entity).despawn());
        let order: Vec<Entity> = drawn.0.iter().map(|it| it.2).collect();
        if children.map_or(&[][..], |it| it) != order {
            commands.entity(root).replace_children(&order);
        }
    }
}

fn spawn(widget: &Widget, commands: &mut Commands) -> Entity {
    let node = Node {
        flex_grow: 1.0,
        max_width: percent(98),
        min_height: px(22),
        margin: UiRect::all(px(2)),
        padding: UiRect::axes(px(7), px(5)),
        overflow: Overflow::clip(),
        border_radius: BorderRadius::all(px(5)),
        ..default()
    };
    let mut entity = commands.spawn(widget.clone());
    match widget.kind {
        Kind::Text { tone, width } => {
            let (size, color, above) = match tone {
                Tone::Heading => (15.0, INK, 8),
                Tone::Plain => (13.0, INK, 2),
                Tone::Faint => (12.0, FAINT, 2),
                Tone::Accent => (15.0, ACCENT, 2),
                Tone::Warning => (14.0, WARNING, 2),
            };
            let node = Node { width, margin: node.margin.with_top(px(above)), ..default() };
            entity.insert((text(&widget.label, size, color), node))
        }
        Kind::Button { .. } | Kind::Key => {
            let is_lit = widget.kind == Kind::Button { is_lit: true };
            let (paper, ink) = if is_lit { (ACCENT, FIELD) } else { (BUTTON, INK) };
            let node = Node { justify_content: JustifyContent::Center, ..node };
            // On press, since pulling a trigger moves the laser.
            entity
                .insert((ui_widgets::Button, ActivateOnPress, node, BackgroundColor(paper)))
                .with_child((text(&widget.label, 13.0, ink), TextLayout::no_wrap()))
        }
        Kind::Slider => {
            entity.insert((Slider { track_click: TrackClick::Snap, ..default() }, node))
        }
        Kind::Field => entity.insert((
            EditableText { max_characters: Some(LONGEST_FIELD), ..default() },
            TextCursorStyle { color: ACCENT, selection_color: BUTTON.lighter(0.1), ..default() },
            (TextFont::from_font_size(13.0), TextColor(INK), TextLayout::no_wrap()),
            (Node { width: px(200), overflow: default(), ..node }, BackgroundColor(FIELD)),
        )),
        Kind::EndOfRow => entity.insert(Node { width: percent(100), ..default() }),
    }
    .id()
}

fn show(value: &Value, mut entity: EntityCommands) {
    match value.clone() {
        Value::Share(share) => {
            let stops = [ACCENT, BUTTON].map(|color| ColorStop::percent(color, 100.0 * share));
            let filled = BackgroundGradient::from(LinearGradient::to_right(stops.into()));
            entity.insert((SliderValue(share), filled));
        }
        Value::Text(text) => {
            entity.entry::<EditableText>().and_modify(move |mut it| it.editor.set_text(&text));
        }
        Value::Pressed => {}
    }
}

fn text(text: &str, size: f32, color: Color) -> impl Bundle + use<> {
    (Text::new(text), TextFont::from_font_size(size), TextColor(color), Pickable::IGNORE)
}
