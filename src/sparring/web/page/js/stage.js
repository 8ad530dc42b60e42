// The board between its two players.

import { Board, boardButtons } from "./board.js";
import { geometryOf } from "./ground.js";
import { useLast } from "./hooks.js";
import { piece } from "./pieces.js";
import { tryAgain } from "./store.js";
import { button, classes, html } from "./ui.js";
import { gameTitle, isChance, moverOf, scoreText, winnerOf } from "./words.js";

/**
 * `side` sits at the bottom, unless the board is `turned`. `names` are who plays each side, and `doing` is
 * said of the mover. While `board` loads, the game's last one stays, dimmed.
 */
export function Stage({
  game,
  board,
  error,
  side = 0,
  turned,
  names = [],
  doing = "to move",
  children,
  ...rest
}) {
  const drawn = useLast(board, game);
  if (error)
    return html`<div class="stage empty" role="alert">
      <p>${error}</p>
      ${button(null, "Try again", tryAgain)}
    </div>`;
  if (!drawn)
    return html`<div class="stage empty" aria-busy="true">
      <p class="busy">Loading ${gameTitle(game)}…</p>
      <p class="help">A game's rules are compiled the first time that it is played.</p>
    </div>`;

  const { style, caption } = drawn.picture;
  const near = turned && drawn.sides.length === 2 ? 1 - side : side;
  const others = drawn.sides.map((_, seat) => (near + seat) % drawn.sides.length).slice(1);
  // Where each side has its own end of the board, that end goes by its name.
  const flipped = style !== "holes" && (drawn.below == null ? turned : near !== drawn.below);

  function seat(owner) {
    const isMoving = !drawn.result && moverOf(drawn) === owner;
    const ending = [
      drawn.why_drawn ? "draw" : winnerOf(drawn) === owner && "winner",
      drawn.scores && drawn.kind.has_scores && scoreText(drawn.scores[owner]),
    ];
    const word = isMoving ? (isChance(drawn) ? "chance" : doing) : ending.filter(Boolean).join(": ");
    return html`<div class="seat">
      <span class="token">${piece({ owner }, style, drawn.sides)}</span>
      <strong>${names[owner] || drawn.sides[owner]}</strong>
      ${names[owner] && html`<span class="muted">${drawn.sides[owner]}</span>`}
      ${board && word && html`<span class=${classes("turn", { busy: word === "thinking" })}>${word}</span>`}
    </div>`;
  }

  const { width, height } = geometryOf(drawn.picture);
  const size = { "--rows": height, "--columns": width };
  return html`<div class="stage" style=${size} aria-busy=${!board}>
    ${others.length > 0 && html`<div class="others">${others.map(seat)}</div>`}
    <${Board} board=${drawn} flipped=${flipped} ...${rest} />
    <div class="below">${seat(near)}${children}</div>
    ${boardButtons(rest.entry)}
    <p class="caption">${caption}</p>
  </div>`;
}
