// The page that adds scorers to a completed experiment.

import { sampleCase } from "./cases.js";
import { pageData, runForm, section } from "./fields.js";
import { guessScorer, namedScorers, scorerRows } from "./scorers.js";

const { table, input } = pageData;

runForm(
  () => [guessScorer(table, input)],
  (scorers) => [
    section("Cases", "This is the first one.", sampleCase(table)),
    section("Scorers", "Each gives every answer a score from 0 to 1.", scorerRows(scorers, table, input)),
  ],
  (scorers) => ({ scorers: namedScorers(scorers) }),
);
