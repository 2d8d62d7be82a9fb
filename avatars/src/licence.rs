//! What a file says about who may wear it, pass it on and take credit for it.

use serde::Serialize;
use serde_json::Value;

use crate::Format;

/// Characters kept of each text, since a peer's file may hold any amount.
const LONGEST_TEXT: usize = 300;
const MOST_AUTHORS: usize = 16;

/// What a file says about its own use. Only VRM has a form for this.
///
/// Its texts are bounded and free of control characters, so they can be shown as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Licence {
    title: Option<String>,
    authors: Vec<String>,
    terms: Option<String>,
    redistribution: Option<bool>,
    wearers: Option<Wearers>,
    needs_credit: bool,
    restrictions: Vec<&'static str>,
}

/// Who may appear as an avatar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Wearers {
    /// Anyone.
    Everyone,
    /// Those who have a separate licence, such as buyers.
    Licensed,
    /// Only its author. A VRM that does not say means this.
    Author,
}

impl Licence {
    /// Reads a VRM's `meta` object, and the glTF `copyright` notice.
    pub(crate) fn read(format: Format, meta: &Value, copyright: &Value) -> Self {
        let first = |keys: &[&str]| keys.iter().find_map(|&key| printable(&meta[key]));
        let authors =
            meta["authors"].as_array().map_or(std::slice::from_ref(&meta["author"]), |all| all);
        let terms = first(&["otherLicenseUrl", "licenseUrl", "licenseName"]);
        let permissions = match format {
            Format::Vrm0 => Self::vrm0(meta),
            Format::Vrm1 => Self::vrm1(meta),
            _ => Self::default(),
        };
        Self {
            title: first(&["name", "title"]),
            authors: authors.iter().filter_map(printable).take(MOST_AUTHORS).collect(),
            terms: terms.or_else(|| printable(copyright)),
            ..permissions
        }
    }

    fn vrm0(meta: &Value) -> Self {
        let name = meta["licenseName"].as_str().unwrap_or_default();
        // VRoid Hub puts its conditions in the query of the licence's address.
        let address = meta["otherLicenseUrl"].as_str().unwrap_or_default();
        let query = address.strip_prefix("https://hub.vroid.com/license?").unwrap_or_default();
        let hub = |key: &str| query.split('&').find_map(|pair| pair.strip_prefix(key));
        Self {
            redistribution: match name {
                "Other" => hub("redistribution=").map(|value| value == "allow"),
                _ => Some(name.starts_with("CC")),
            },
            wearers: Some(match meta["allowedUserName"].as_str() {
                Some("Everyone") => Wearers::Everyone,
                Some("ExplicitlyLicensedPerson") => Wearers::Licensed,
                _ => Wearers::Author,
            }),
            needs_credit: name != "CC0" && hub("credit=") != Some("unnecessary"),
            // The specification itself misspells "usage".
            restrictions: forbidden([
                ("violent acts", meta["violentUssageName"] == "Allow"),
                ("sexual acts", meta["sexualUssageName"] == "Allow"),
                (
                    "commercial use",
                    meta["commercialUssageName"] == "Allow" && !name.contains("_NC"),
                ),
                ("modification", !name.contains("_ND") && hub("modification=") != Some("disallow")),
            ]),
            ..Self::default()
        }
    }

    fn vrm1(meta: &Value) -> Self {
        let is_one_of =
            |key: &str, values: [&str; 2]| values.iter().any(|value| meta[key] == *value);
        let may_modify = ["allowModification", "allowModificationRedistribution"];
        Self {
            redistribution: Some(meta["allowRedistribution"] == true),
            wearers: Some(match meta["avatarPermission"].as_str() {
                Some("everyone") => Wearers::Everyone,
                Some("onlySeparatelyLicensedPerson") => Wearers::Licensed,
                _ => Wearers::Author,
            }),
            needs_credit: meta["creditNotation"] != "unnecessary",
            restrictions: forbidden([
                ("violent acts", meta["allowExcessivelyViolentUsage"] == true),
                ("sexual acts", meta["allowExcessivelySexualUsage"] == true),
                ("political or religious use", meta["allowPoliticalOrReligiousUsage"] == true),
                ("antisocial or hateful use", meta["allowAntisocialOrHateUsage"] == true),
                ("commercial use", is_one_of("commercialUsage", ["personalProfit", "corporation"])),
                ("use by companies", meta["commercialUsage"] != "personalProfit"),
                ("modification", is_one_of("modification", may_modify)),
            ]),
            ..Self::default()
        }
    }

    /// The avatar's name.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// Who made it.
    pub fn authors(&self) -> &[String] {
        &self.authors
    }

    /// The name or address of the licence, or a copyright notice.
    pub fn terms(&self) -> Option<&str> {
        self.terms.as_deref()
    }

    /// Whether the file may be passed on; `None` if it does not say. By its specification, a
    /// VRM 1.0 file that is silent forbids it.
    pub fn may_redistribute(&self) -> Option<bool> {
        self.redistribution
    }

    /// Who may appear as it; `None` if the file is not a VRM.
    pub fn wearers(&self) -> Option<Wearers> {
        self.wearers
    }

    /// Whether [`wearers`](Self::wearers) is everyone; `None` if the file is not a VRM.
    pub fn anyone_may_wear(&self) -> Option<bool> {
        self.wearers.map(|wearers| wearers == Wearers::Everyone)
    }

    /// Whether the [`credit`](Self::credit) must be shown wherever the avatar is.
    pub fn needs_credit(&self) -> bool {
        self.needs_credit
    }

    /// The uses that the file forbids, such as "commercial use".
    pub fn restrictions(&self) -> &[&'static str] {
        &self.restrictions
    }

    /// `Title by Author (terms)`, as far as the file says; `None` if it says none of these.
    pub fn credit(&self) -> Option<String> {
        let authors = (!self.authors.is_empty()).then(|| format!("by {}", self.authors.join(", ")));
        let name = Vec::from_iter(self.title.clone().into_iter().chain(authors)).join(" ");
        match (name.is_empty(), &self.terms) {
            (true, terms) => terms.clone(),
            (false, Some(terms)) => Some(format!("{name} ({terms})")),
            (false, None) => Some(name),
        }
    }

    /// What to ask the wearer before the avatar is worn and sent to others; `None` if the file
    /// allows both.
    pub fn question(&self) -> Option<String> {
        let wearing = match self.wearers {
            Some(Wearers::Author) => "Only its author may wear this avatar. ",
            Some(Wearers::Licensed) => "Only people with a separate licence may wear this avatar. ",
            Some(Wearers::Everyone) | None => "",
        };
        let sending = match self.redistribution {
            Some(true) if wearing.is_empty() => return None,
            Some(true) => "",
            Some(false) => "The file's licence forbids passing it on. ",
            None => "The file does not say whether it may be passed on. ",
        };
        Some(format!("{wearing}{sending}Do you have the right to wear it and show it to others?"))
    }
}

fn forbidden<const N: usize>(uses: [(&'static str, bool); N]) -> Vec<&'static str> {
    uses.into_iter().filter(|(_, allowed)| !allowed).map(|(name, _)| name).collect()
}

fn printable(value: &Value) -> Option<String> {
    let text: String = value.as_str()?.trim().chars().take(LONGEST_TEXT).collect();
    (!text.is_empty()).then(|| text.replace(char::is_control, " "))
}
