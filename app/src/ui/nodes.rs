//! From the rows of a [`Sheet`] to UI nodes. Only rows that have changed are made anew.

use bevy::prelude::*;

use super::sheet::{Look, Sheet, Tone, Widget};

pub const PAPER: Color = Color::srgba(0.09, 0.09, 0.12, 0.97);
pub const ACCENT: Color = Color::srgb(1.0, 0.76, 0.42);
pub const INK: Color = Color::srgb(0.94, 0.93, 0.9);
const FAINT: Color = Color::srgb(0.68, 0.68, 0.72);
const WARNING: Color = Color::srgb(1.0, 0.55, 0.5);
const BUTTON: Color = Color::srgb(0.22, 0.22, 0.28);
const WELL: Color = Color::srgb(0.04, 0.04, 0.06);
/// A field shows this many of its last characters.
const FIELD_WIDTH: usize = 30;

/// The rows that a sheet's node shows, each with its child.
#[derive(Component, Default)]
pub struct Drawn(Vec<(Vec<Widget>, Entity)>);

/// On the part of a widget that the pointer works.
#[derive(Component)]
pub struct Target {
    pub widget: Widget,
    pub color: Color,
}

pub fn draw(sheets: Query<(Entity, &mut Sheet, &mut Drawn, &mut Node)>, mut commands: Commands) {
    for (root, mut sheet, mut drawn, node) in sheets {
        let rows = sheet.take_rows();
        let display = if rows.is_empty() { Display::None } else { Display::Flex };
        node.map_unchanged(|node| &mut node.display).set_if_neq(display);
        let kept = rows.len().min(drawn.0.len());
        drawn.0.drain(kept..).for_each(|(_, row)| commands.entity(row).despawn());

        for (index, widgets) in rows.into_iter().enumerate() {
            if index == drawn.0.len() {
                drawn.0.push((Vec::new(), commands.spawn(ChildOf(root)).id()));
            }
            let (shown, row) = &mut drawn.0[index];
            if *shown != widgets {
                let fill =
                    |row: &mut ChildSpawnerCommands| widgets.iter().for_each(|it| spawn(row, it));
                commands
                    .entity(*row)
                    .insert(arrange(&widgets))
                    .despawn_children()
                    .with_children(fill);
                *shown = widgets;
            }
        }
    }
}

/// Text by itself fills the width and wraps. Anything else goes side by side.
fn arrange(widgets: &[Widget]) -> Node {
    if let [Widget { look: Look::Text(_), .. }] = widgets {
        return Node { flex_direction: FlexDirection::Column, ..default() };
    }
    let gap = px(4);
    Node {
        flex_wrap: FlexWrap::Wrap,
        align_items: AlignItems::Center,
        column_gap: gap,
        row_gap: gap,
        ..default()
    }
}

fn spawn(row: &mut ChildSpawnerCommands, widget: &Widget) {
    let label = &*widget.label;
    let target = |color| (Target { widget: widget.clone(), color }, BackgroundColor(color));
    let caption =
        (words(label, 13.0, INK), TextLayout::no_wrap(), Node { width: px(78), ..default() });
    match &widget.look {
        Look::Text(Tone::Heading) => {
            row.spawn((words(label, 15.0, INK), Node { margin: UiRect::top(px(6)), ..default() }))
        }
        Look::Text(Tone::Faint) => row.spawn(words(label, 12.0, FAINT)),
        Look::Text(Tone::Plain) => row.spawn(words(label, 13.0, INK)),
        Look::Text(Tone::Accent) => row.spawn(words(label, 15.0, ACCENT)),
        Look::Text(Tone::Warning) => row.spawn(words(label, 14.0, WARNING)),
        Look::Button { lit: true } => row.spawn((
            pad(),
            target(ACCENT),
            children![(words(label, 13.0, WELL), TextLayout::no_wrap())],
        )),
        Look::Button { .. } | Look::Key => row.spawn((
            pad(),
            target(BUTTON),
            children![(words(label, 13.0, INK), TextLayout::no_wrap())],
        )),
        Look::Slider { reading, share } => {
            row.spawn(caption);
            let track =
                Node { padding: UiRect::ZERO, height: px(22), justify_content: default(), ..pad() };
            let filled = Node {
                width: percent(100.0 * share),
                min_width: px(6),
                flex_grow: 0.0,
                ..track.clone()
            };
            row.spawn((track, target(BUTTON), children![(filled, BackgroundColor(ACCENT))]));
            row.spawn((
                words(reading, 13.0, INK),
                TextLayout::no_wrap(),
                Node { width: px(62), ..default() },
            ))
        }
        Look::Field { text, is_open } => {
            row.spawn(caption);
            let well =
                Node { flex_basis: px(0), min_width: px(0), justify_content: default(), ..pad() };
            let color = if *is_open { ACCENT } else { INK };
            let typed = (words(&tail(text, *is_open), 13.0, color), TextLayout::no_wrap());
            row.spawn((well, target(WELL), children![typed]))
        }
    };
}

fn pad() -> Node {
    Node {
        flex_grow: 1.0,
        max_width: percent(100),
        overflow: Overflow::clip(),
        min_height: px(22),
        justify_content: JustifyContent::Center,
        padding: UiRect::axes(px(7), px(5)),
        border_radius: BorderRadius::all(px(5)),
        ..default()
    }
}

fn words(text: &str, size: f32, color: Color) -> impl Bundle + use<> {
    (Text::new(text), TextFont::from_font_size(size), TextColor(color))
}

fn tail(text: &str, is_open: bool) -> String {
    let cut = text.chars().count().saturating_sub(FIELD_WIDTH);
    let (dots, caret) = (if cut > 0 { "…" } else { "" }, if is_open { "|" } else { " " });
    format!("{dots}{}{caret}", text.chars().skip(cut).collect::<String>())
}
