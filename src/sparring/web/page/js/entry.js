// A move as it is entered on the board: a piece picked up, and then hop after hop.

import { useAnswer } from "./api.js";
import { upTo } from "./boards.js";
import { useStateFor } from "./hooks.js";
import { isWaitingOn, send } from "./inputs.js";
import { same } from "./pieces.js";

const NOTHING = { hops: [], picked: null };

/** A finished move is sent as the input "move". */
export function useEntry(board, isOpen) {
  const [begun, setBegun] = useStateFor(board, NOTHING);
  const isSending = isWaitingOn("move", "digit");
  const { hops, picked } = (begun.isSent ? isSending : isOpen) ? begun : NOTHING;
  const canMove = Boolean(isOpen && board && !isSending);
  const options = (board?.options ?? []).filter((option) =>
    hops.every((hop, at) => option.hops[at].action === hop.action),
  );
  // Where hops come in any order, the options have only one order each, and the server says what may follow.
  const isFree = Boolean(board?.first_hops);
  const question = isFree && hops.length > 0 && { ...upTo(board), actions: hops.map((hop) => hop.action) };
  const { answer = [] } = useAnswer(question && "hops", question);
  const listed = question ? answer : (board?.first_hops ?? options.map((option) => option.hops[hops.length]));
  const following = canMove ? listed : [];
  const nextHops = [...new Map(following.map((hop) => [hop.action, hop])).values()];

  /** The hops that a press on `place` could mean. Where moves are columns, anywhere in one will do. */
  function hopsTo(place) {
    const open = nextHops.filter((hop) => !picked || !hop.source || same(hop.source, picked));
    const exact = open.filter((hop) => same(hop.target, place));
    if (exact.length) return exact;
    const isColumn = (hop) => board.picture.style === "holes" || hop.name === board.picture.column_labels[place[1]];
    return open.filter((hop) => hop.target?.[1] === place[1] && isColumn(hop));
  }

  function take(hop) {
    const left = options.filter((option) => option.hops[hops.length].action === hop.action);
    if (hop.picture) {
      const goesOn = !isFree && left.some((option) => same(option.hops[hops.length + 1].source, hop.target));
      return setBegun({ hops: [...hops, hop], picked: goesOn ? hop.target : null });
    }
    setBegun({ hops, picked: null, isSent: true });
    send("move", hop.move ?? left[0].move);
  }

  function press(place) {
    if (!canMove) return;
    const meant = hopsTo(place);
    const isSource = nextHops.some((hop) => same(hop.source, place));
    if (meant.length === 1 && (picked || !isSource)) return take(meant[0]);
    const isCommitted = hops.length > 0 && !isFree;
    if (isCommitted && !isSource) return;
    setBegun({ hops, picked: isSource && (isCommitted || !same(place, picked)) ? place : null });
  }

  const takeBack = question && canMove && (() => setBegun({ hops: hops.slice(0, -1), picked: null }));

  return { isFree, hops, picked, options, nextHops, hopsTo, take, press, takeBack, cancel: () => setBegun(NOTHING) };
}
