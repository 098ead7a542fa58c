"""Wiring."""

from functools import partial

from wellworn_core import events, recall
from wellworn_runtime.sql_service import SqlService
from wellworn_services.memory_graph.recall import notes, recommending, rules, shelves
from wellworn_services.memory_graph.search.pipeline import Pipeline


def attach(service: SqlService, pipeline: Pipeline) -> None:
    held = shelves.Shelves(pipeline)
    service.on(events.SkillChanged, shelves.take_skill)
    service.on(events.FindingsChanged, shelves.take_findings)
    service.background(held.embed)
    service.backlog(held.backlog)
    service.answer_async(recall.RecommendSkills, partial(recommending.recommend, pipeline, held))
    service.answer_async(recall.Recall, partial(notes.recall, pipeline, held))
    service.obey(recall.PinRule, rules.pin)
    service.obey(recall.RemoveRule, rules.remove)
    service.answer(recall.ListRules, rules.listed)
