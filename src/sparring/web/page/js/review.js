// A player's judgement of every move of a game, a few moves at a time.

import { useLayoutEffect, useMemo, useReducer } from "../lib/hooks.js";
import { useAnswer } from "./api.js";
import { upTo } from "./boards.js";

const MOVES_A_REQUEST = 10;

/**
 * `{judged, judge, isJudging, error}`, where `judged[i]` is about move i. `exact` asks for exact values too.
 *
 * Judgements are kept in a tree of moves, so each is made once and always goes with the game that led to it.
 */
export function useReview(line, player, exact) {
  const trees = useMemo(() => new Map(), [player]);
  const [, redraw] = useReducer((count) => count + 1, 0);
  const path = line && player ? [JSON.stringify([line.game, line.start]), ...line.moves] : [];
  const nodes = [];
  for (const step of path) {
    const branches = nodes.at(-1)?.branches ?? trees;
    if (!branches.has(step)) branches.set(step, { branches: new Map() });
    nodes.push(branches.get(step));
  }
  const [root, ...moves] = nodes;
  const since = moves.findIndex((node) => !node.judged);
  const question = since >= 0 && { ...upTo(line, since + MOVES_A_REQUEST), player, since, exact };
  const { answer, error } = useAnswer(question && "review", question);
  useLayoutEffect(() => {
    if (!answer) return;
    answer.moves.forEach((judged, index) => (moves[since + index].judged = judged));
    root.judge = answer.player;
    redraw();
  }, [answer]);
  const judged = moves.slice(0, since < 0 ? undefined : since).map((node) => node.judged);
  return { judged, judge: root?.judge, isJudging: since >= 0 && !error, error };
}
