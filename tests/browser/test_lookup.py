"""The viewer's own script, on the scenes that Python sends, against the matcher."""

import numpy as np
import pytest

from boxlens.app.pages.inspect.scene import VOCABULARY, scene_json, scene_settings
from boxlens.app.server.modules import module_url
from boxlens.core.protocols import RULES
from boxlens.engine.lookup import IOU_STEPS
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Reason
from boxlens.io.workspace import SAMPLES
from boxlens.render.sentences import SentenceWriter
from tests.support import evaluated, random_data

LOOK_UP = """async ([module, json, vocabulary, points]) => {
  const { Scene } = await import(module);
  const scene = new Scene(json, vocabulary);
  return points.map(([iou, conf]) => scene.judge(iou, conf) && scene.boxes.map((box) =>
    `${box.state.reason.verdict} ${scene.sentence(box)}`).join("\\n"));
}"""

CURVE = """async ([modules, json, vocabulary, iou]) => {
  const [{ Scene }, { imageCurve }] = await Promise.all(modules.map((module) => import(module)));
  const scene = new Scene(json, vocabulary);
  return imageCurve(scene.boxes, scene.stepOf(iou));
}"""


def from_matcher(evaluation):
    return "\n".join(
        f"{Reason(int(code)).verdict} {sentence}"
        for findings in (evaluation.pred, evaluation.gt)
        for code, sentence in zip(findings.reason, SentenceWriter(evaluation).sentences(findings), strict=True)
    )


@pytest.mark.parametrize("rule", RULES)
def test_the_lookup_gives_the_matchers_verdicts_and_sentences(page, samples, rule):
    module = module_url("pages/inspect/lookup.js")
    page.goto(samples + module)
    confs = np.arange(0, 106, 5) / 100
    for seed in range(5):
        single = random_data(seed, images=1, objects=10, predictions=25).on_image(0)
        iou = (0.4, 0.4, 0.333, 0.99, 0.02)[seed]
        own = ((), (("1", 0.6),), (), (("2", 0.2), ("3", 0.75)), ())[seed]
        evaluation = evaluated(
            single, class_conf=own, protocol="voc" if seed % 2 else "coco", rule=rule, iou=iou, conf=0.35
        )
        if evaluation.protocol.rule.by_score:
            at, rng = None, np.random.default_rng(seed)
            points = [(step / 100, conf) for step in IOU_STEPS for conf in rng.choice(confs, 2).tolist()]
        else:
            at = (iou, 0.35)
            points = [(step / 100, 0.35) for step in IOU_STEPS]
        points += [(iou, conf) for conf in confs.tolist()]
        scene = scene_json(single, scene_settings(evaluation.settings)).decode()
        expected = [from_matcher(evaluation.at(iou=iou, conf=conf)) for iou, conf in points]
        assert page.evaluate(LOOK_UP, [module, scene, VOCABULARY, points]) == expected
        plotted = page.evaluate(
            CURVE, [[module, module_url("pages/inspect/precision-recall.js")], scene, VOCABULARY, iou]
        )
        counted = [count(evaluation.at(conf=conf)) for conf in (*(conf for conf, _ in plotted), -np.inf)]
        assert [counts for _, counts in (*plotted, plotted[-1])] == [[each.tp, each.fp, each.fn] for each in counted]
        assert page.evaluate(LOOK_UP, [module, scene, VOCABULARY, [(0.555, 0.35)]]) == [False]
        if at:
            assert page.evaluate(LOOK_UP, [module, scene, VOCABULARY, [(0.6, 0.9)]]) == [False]


def test_what_is_said_of_a_shape_follows_the_threshold(page, samples):
    module = module_url("pages/inspect/lookup.js")
    page.goto(samples + module)
    for name in ("rotated", "masks"):
        (run,) = SAMPLES[name].workspace().runs.values()
        evaluation, points = run.evaluator.evaluate().on_image(0), [(step / 100, 0) for step in IOU_STEPS]
        scene = scene_json(evaluation.data, scene_settings(evaluation.settings)).decode()
        expected = [from_matcher(evaluation.at(iou=iou, conf=conf)) for iou, conf in points]
        assert page.evaluate(LOOK_UP, [module, scene, VOCABULARY, points]) == expected
