// Keep items out of a model's lists, evidence and reasons, or let them back in.
//
// Parameters  $model, $item: an id, or a list of ids, and $ignored: true or false
// Columns     ignored: all the ids that are ignored now. An item need not exist yet.
MATCH (served:GraphcfModel {name: $model})
SET served.name = served.name // so that two writers take turns
WITH served, [] + $item AS named
SET served.ignored = COLLECT {
  UNWIND coalesce(served.ignored, []) + named AS id
  WITH DISTINCT id WHERE $ignored OR NOT id IN named RETURN id ORDER BY id
}
RETURN served.ignored AS ignored
