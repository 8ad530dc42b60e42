"""The JSON API. It keeps only hidden games. For any other, each request carries its position."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from sparring.cancelling import Cancelled, CancelScope
from sparring.errors import UserError
from sparring.games import BUILT_IN
from sparring.judge.analyse import analyse_position
from sparring.records.games import format_games, parse_games
from sparring.records.record import GameRecord, seat_tags
from sparring.rules.blame import blaming_user
from sparring.rules.kinds import MOST_PLAYERS
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.web import analyst, boards, uploads
from sparring.web.boards import LONGEST_POSITION, MOST_MOVES, Line
from sparring.web.guard import MOST_BYTES
from sparring.web.roster import CAPS, MOST_SECONDS, Roster
from sparring.web.runs import MOST_COMPARED, MOST_CURVES, Runs
from sparring.web.tables import Tables

MOST_SEARCHES, MOST_SOLVES, MOST_READINGS = 32, 4, 4

Name = Annotated[str, Field(max_length=500)]
Seed = Annotated[int | None, Field(ge=0, lt=2**64)]


class Where(BaseModel, extra="forbid"):
    game: Name
    position: Annotated[str, Field(max_length=LONGEST_POSITION)] = ""
    moves: Annotated[list[Name], Field(max_length=MOST_MOVES)] = []
    """Played after `position`."""


class Begun(Where):
    actions: Annotated[list[int], Field(max_length=MOST_ACTIONS_A_MOVE)]
    """The start of the next move."""


class Question(Where):
    player: Name


class Roll(Where):
    seed: Seed = None


class Deal(Question):
    side: Name = "first"
    seed: Seed = None


class AtTable(BaseModel, extra="forbid"):
    table: Name
    player: Name
    turn: int = 0
    """The `turn` of the board on which `move` is played."""
    move: Name | None = None
    watch: bool = False
    """Whether the player makes the person's move."""


class ReviewQuestion(Question):
    since: Annotated[int, Field(ge=0)] = 0
    """How many of the game's moves the page has had judged already."""
    exact: bool = True


class Download(Where):
    names: Annotated[list[Name], Field(max_length=MOST_PLAYERS)] = []
    record: str | None = None
    """The game as `games` gave its text. It then stands for the position and the names."""
    remarks: dict[int, tuple[Literal["?", "??"], Name]] = {}
    """By move, a mark and a comment to add. A mark that the record has already stays."""


def as_json(result: Any) -> Response:
    content = to_json(result, inf_nan_mode="null", fallback=lambda value: np.asarray(value).tolist())
    return Response(content, media_type="application/json")


async def at_length(request: Request, queue: CapacityLimiter, work: Callable[[], Any]) -> Response:
    """Do `work` on a thread when `queue` has room. It stops once the client or the server does."""
    scope, under_way = CancelScope(), request.app.state.work_under_way
    under_way.add(scope)

    def run() -> Response:
        with scope:
            scope.check()
            return as_json(work())

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await to_thread.run_sync(run, abandon_on_cancel=True, limiter=queue)
    except Cancelled:
        return JSONResponse({"detail": "The server has stopped."}, 503)
    finally:
        watcher.cancel()
        under_way.discard(scope)


def routes(roster: Roster, runs: Runs) -> APIRouter:
    api = APIRouter(prefix="/api")
    # Each kind of long work has threads of its own, so that none can use up those that draw boards.
    searches, solves, readings = map(CapacityLimiter, (MOST_SEARCHES, MOST_SOLVES, MOST_READINGS))
    tables = Tables()

    def line_of(where: Where, *, partly: bool = False) -> Line:
        game = roster.game(where.game)
        with blaming_user(f"reading a position of {game.name}"):
            line = Line.read(game, where.position, where.moves)
        if line.error and not partly:
            raise UserError(line.error)
        return line

    def drawn(line: Line) -> dict[str, Any]:
        with blaming_user(f"drawing {line.last.game.name}"):
            return boards.board(line)

    @api.get("/catalogue")
    def catalogue() -> Response:
        limits = {
            "searches": CAPS,
            "seconds": MOST_SECONDS,
            "upload": MOST_BYTES,
        }
        limits |= {"compared": MOST_COMPARED, "curves": MOST_CURVES}
        offered = {"games": roster.game_names(), "kinds": roster.kinds(), "pretrained": list(BUILT_IN)}
        return as_json({**offered, "limits": limits, **runs.listing()})

    @api.post("/board")
    def board(where: Where, partly: bool = False) -> Response:
        """With `partly`, a game with a bad move is given as far as that, with its `error`."""
        return as_json(drawn(line_of(where, partly=partly)))

    @api.post("/hops")
    def hops(begun: Begun) -> Response:
        position = line_of(begun).last
        with blaming_user(f"drawing {position.game.name}"):
            return as_json(boards.next_hops(position, begun.actions))

    @api.post("/reply")
    async def reply(request: Request, asked: Question) -> Response:
        """The board after the player's move."""

        def work() -> dict[str, Any]:
            line = line_of(asked)
            if (game := line.last.game).hidden:
                raise UserError(f"A reply would show what {game.name} hides. Play it through /api/deal.")
            (move,) = roster.player(game, asked.player).choose([line.last])
            return drawn(line.then(line.last.play(move)))

        return await at_length(request, searches, work)

    @api.post("/roll")
    def roll(asked: Roll) -> Response:
        """The board after chance's moves. With a seed, a game's nth roll is always drawn alike."""
        line = line_of(asked)
        if not line.last.is_chance:
            raise UserError("Chance has no move in this position.")
        rolls = sum(each.is_chance for each in line.positions)
        dice = np.random.default_rng(None if asked.seed is None else [asked.seed, rolls])
        return as_json(drawn(line.then(line.last.roll(dice))))

    @api.post("/deal")
    async def deal(request: Request, asked: Deal) -> Response:
        """A new hidden game, as far as the person's first turn."""

        def work() -> dict[str, Any]:
            start = line_of(asked).last
            player = roster.player(start.game, asked.player)
            return tables.open(start, asked.side, asked.seed).play(player, 0, None, watch=False)

        return await at_length(request, searches, work)

    @api.post("/table")
    async def table(request: Request, asked: AtTable) -> Response:
        """A hidden game after the person's move, if there is one, and all the moves that follow it."""

        def work() -> dict[str, Any]:
            found = tables.find(asked.table)
            return found.play(roster.player(found.game, asked.player), asked.turn, asked.move, asked.watch)

        return await at_length(request, searches, work)

    @api.post("/table/think")
    async def think_at_table(request: Request, asked: AtTable) -> Response:
        def work() -> Any:
            found = tables.find(asked.table)
            return found.analysis(roster.player(found.game, asked.player))

        return await at_length(request, searches, work)

    @api.post("/think")
    async def think(request: Request, asked: Question) -> Response:
        def work() -> Any:
            position = line_of(asked).last
            player = analyst.as_analyst(roster.player(position.game, asked.player))
            return analyse_position(player, position, exact=False)

        return await at_length(request, searches, work)

    @api.post("/exact")
    async def exact(request: Request, where: Where) -> Response:
        return await at_length(request, solves, lambda: analyst.verdicts(line_of(where).last))

    @api.post("/review")
    async def review(request: Request, asked: ReviewQuestion) -> Response:
        def work() -> Any:
            line = line_of(asked)
            player = analyst.as_analyst(roster.player(line.last.game, asked.player, reviewing=True))
            since = min(asked.since, len(line.moves))
            return analyst.review(player, line.positions[since], line.moves[since:], asked.exact)

        return await at_length(request, searches, work)

    @api.post("/games")
    async def games(request: Request, game: Name = "checkers") -> Response:
        """The body is a file of games, or a position."""
        content = await request.body()
        return await at_length(
            request, readings, lambda: {"games": uploads.games_in(content, roster.game(game))}
        )

    @api.post("/pdn")
    def pdn(asked: Download) -> Response:
        line = line_of(asked)
        names = [*asked.names, *"?" * MOST_PLAYERS][: line.last.game.players]
        ended = GameRecord.from_position(line.last, {"Event": "sparring", **seat_tags(line.last.game, names)})
        record = GameRecord(ended.tags, line.positions[0], line.moves)
        if asked.record:
            record = parse_games(asked.record, line.last.game)[0]
        for index, (mark, remark) in asked.remarks.items():
            record.marks.setdefault(index, mark)
            record.comments[index] = f"{record.comments.get(index, '')} {remark}".strip()
        return as_json({"text": format_games([record])})

    @api.get("/runs")
    async def details(
        request: Request,
        name: Annotated[list[Name], Query(min_length=1, max_length=MOST_COMPARED)],
        against: Literal["steps", "games", "seconds"] = "steps",
        by_seed: bool = False,
        rough: bool = False,
    ) -> Response:
        """Charts, settings and diagnoses of one run, or of several side by side."""
        return await at_length(request, readings, lambda: runs.details(name, against, by_seed, rough))

    @api.get("/warnings")
    async def warnings(request: Request) -> Response:
        """The names of each run's diagnoses."""
        return await at_length(request, readings, runs.warnings)

    return api
