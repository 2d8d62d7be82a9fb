//! Hold hands, dance and carry things together in social VR.
