//! Wearing permissions and credits.

use handfast_avatars::{Licence, Wearers};
use serde_json::{Value, json};

use crate::figure::Figure;
use crate::load;

fn licence(extension: &str, meta: Value) -> Licence {
    let mut gltf = Figure::new().gltf();
    gltf["extensions"] = json!({extension: {"meta": meta}});
    load(&gltf).unwrap().licence().clone()
}

#[test]
fn an_avatar_that_may_be_passed_on_but_not_worn_raises_a_question() {
    for (extension, meta, wearers) in [
        ("VRM", json!({"licenseName": "CC0", "allowedUserName": "OnlyAuthor"}), Wearers::Author),
        (
            "VRM",
            json!({"licenseName": "CC0", "allowedUserName": "ExplicitlyLicensedPerson"}),
            Wearers::Licensed,
        ),
        ("VRMC_vrm", json!({"allowRedistribution": true}), Wearers::Author),
    ] {
        let licence = licence(extension, meta);
        assert_eq!((licence.wearers(), licence.may_redistribute()), (Some(wearers), Some(true)));
        assert!(licence.question().unwrap().starts_with("Only "));
    }
    let free = json!({"allowRedistribution": true, "avatarPermission": "everyone"});
    assert_eq!(licence("VRMC_vrm", free).question(), None);
    assert!(licence("none", json!({})).question().unwrap().contains("does not say"));
}

#[test]
fn credits_and_restrictions_are_read_from_both_versions() {
    let old = licence(
        "VRM",
        json!({
            "title": "Fox\u{1b}", "author": "Ai", "licenseName": "CC_BY_NC",
            "violentUssageName": "Allow", "commercialUssageName": "Allow",
        }),
    );
    assert_eq!(old.credit().unwrap(), "Fox  by Ai (CC_BY_NC)");
    assert_eq!(
        (old.needs_credit(), old.restrictions()),
        (true, &["sexual acts", "commercial use"][..])
    );

    let new = licence(
        "VRMC_vrm",
        json!({"authors": ["A", "B".repeat(9999)], "creditNotation": "unnecessary"}),
    );
    assert!(new.credit().unwrap().starts_with("by A, BB") && new.credit().unwrap().len() < 400);
    assert!(!new.needs_credit() && new.restrictions().contains(&"modification"));
}

#[test]
fn vroid_hubs_conditions_are_read_from_its_address() {
    let address = "https://hub.vroid.com/license?credit=unnecessary&redistribution=disallow";
    let hub = licence("VRM", json!({"licenseName": "Other", "otherLicenseUrl": address}));
    assert_eq!((hub.may_redistribute(), hub.needs_credit()), (Some(false), false));
}
