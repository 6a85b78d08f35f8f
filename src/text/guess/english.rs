//! Just enough knowledge of English to tell whether a respelling looks like words.

/// Pairs of letters that are frequent in English words, each followed by a space.
const PAIRS: &[u8] = b"\
    ab ac ad ag ai al am an ap ar as at av ay be bl bo ca ce ch ci ck co cr ct cu da de di do \
    ea ec ed ee el em en ep er es et ev ew ex fi fo fr ge gh ha he hi ho ia ic id ie if ig il \
    im in io ir is it iv ke la ld le li ll lo ly ma me mi mo mp na nc nd ne ng ni no ns nt od \
    of ol om on oo op or os ot ou ov ow pa pe pl po pr pt ra rd re ri ro rs rt ru ry se sh si \
    so ss st su ta te th ti to tr ts tt tu ty uc ul un ur us ut ve vi wa we wh wi wo yo ";

const FOLLOWERS: [u32; 26] = {
    let mut followers = [0; 26];
    let mut at = 0;
    while at < PAIRS.len() {
        followers[(PAIRS[at] - b'a') as usize] |= 1 << (PAIRS[at + 1] - b'a');
        at += 3;
    }
    followers
};

pub const fn is_common_pair(first: u8, second: u8) -> bool {
    first.is_ascii_alphabetic()
        && second.is_ascii_alphabetic()
        && FOLLOWERS[(first.to_ascii_lowercase() - b'a') as usize]
            & (1 << (second.to_ascii_lowercase() - b'a'))
            != 0
}
