//! The panel, the banner and the list of controls. Each is written once, as a [`Sheet`], and shown
//! either in the window or on a board in the room.

mod banner;
mod boards;
mod labels;
mod sheet;
mod typing;
mod widgets;

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;

pub use crate::base::notices::Tone;
use crate::base::{Action, Options, Stage, actions};
pub use boards::Laser;
pub use labels::{LABEL_LAYER, Labels};
pub use sheet::{Scale, Sheet};
pub use widgets::{ACCENT, INK, PAPER, PointerOnUi};

/// The open page of the panel, for a system to write.
pub type Page<'w, 's> = Single<'w, 's, &'static mut Sheet, With<Panel>>;

/// The sheet with pages.
#[derive(Component)]
pub struct Panel {
    pub is_open: bool,
    tab: Tab,
}

/// The sheet of notices.
#[derive(Component)]
pub struct Banner;

/// The sheet of the desktop's controls.
#[derive(Component)]
pub struct Legend;

/// The sheet of a scene's controls.
#[derive(Component)]
pub struct Timeline;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Try,
    Room,
    People,
    You,
    Trackers,
    Record,
    Comfort,
    Controls,
}

pub fn plugin(app: &mut App) {
    // Bevy's own font has only ASCII.
    let font = Font::from_bytes(dejavu::sans::regular().to_vec());
    let mut fonts = app.world_mut().resource_mut::<Assets<Font>>();
    fonts.insert(AssetId::default(), font).expect("the default id is always valid");

    let open =
        (toggle.run_if(actions::on(Action::Panel)), write_tabs, banner::write_question).chain();
    app.add_plugins((boards::plugin, labels::plugin, typing::plugin, widgets::plugin))
        .add_systems(PreStartup, spawn_sheets)
        .add_systems(Update, open.after(Stage::Control).before(Stage::Act))
        .add_systems(Update, banner::write_notices.in_set(Stage::Draw).before(widgets::draw));
}

/// Runs `systems`, in order, while the panel shows `tab`.
pub fn page<M>(
    tab: Tab,
    systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
) -> ScheduleConfigs<ScheduleSystem> {
    systems.chain().run_if(shows(tab)).in_set(Stage::Act)
}

/// A condition that holds while the panel shows `tab`.
pub fn shows(tab: Tab) -> impl Fn(Single<&Panel>) -> bool {
    move |panel| panel.is_open && panel.tab == tab
}

fn spawn_sheets(options: Res<Options>, mut commands: Commands) {
    let sheet = |node: Node| {
        let node = Node {
            position_type: PositionType::Absolute,
            flex_wrap: FlexWrap::Wrap,
            align_items: AlignItems::Center,
            padding: UiRect::all(px(8)),
            border_radius: BorderRadius::all(px(8)),
            ..node
        };
        (node, Sheet::default(), widgets::Drawn::default(), BackgroundColor(PAPER))
    };
    let edge = px(10);
    let panel = Panel { is_open: options.scene.is_none(), tab: Tab::Try };
    commands.spawn((panel, sheet(Node { top: edge, right: edge, width: px(350), ..default() })));
    let banner = sheet(Node { top: edge, left: edge, width: px(460), ..default() });
    let legend = sheet(Node { bottom: edge, left: edge, width: px(390), ..default() });
    commands
        .spawn((Timeline, sheet(Node { bottom: edge, right: edge, width: px(460), ..default() })));
    commands.spawn((Banner, banner, Pickable::IGNORE));
    commands.spawn((Legend, legend, Pickable::IGNORE));
}

fn toggle(mut panel: Single<&mut Panel>) {
    panel.is_open ^= true;
}

fn write_tabs(panel: Single<(&mut Panel, &mut Sheet)>) {
    use Tab::*;
    let (mut panel, mut sheet) = panel.into_inner();
    if panel.is_open {
        sheet.scope("tabs", |sheet| {
            let tabs = [(Try, "Try"), (Room, "Room"), (People, "People"), (You, "You")];
            sheet.choice(&mut panel.tab, &tabs);
            let tabs = [
                (Trackers, "Trackers"),
                (Record, "Record"),
                (Comfort, "Comfort"),
                (Controls, "Controls"),
            ];
            sheet.choice(&mut panel.tab, &tabs);
        });
    }
}
