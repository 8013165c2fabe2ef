// Keep items out of a model's lists, or let them back in. It lasts through publishes.
//
// Parameters  $model, $item: an id, or a list of ids, and $hidden: true or false
// Columns     hidden: all the ids that are hidden now. An item need not exist yet.
MATCH (served:GraphcfModel {name: $model})
SET served.name = served.name // so that two writers take turns
WITH served, [] + $item AS named
SET served.hidden = COLLECT {
  UNWIND coalesce(served.hidden, []) + named AS id
  WITH DISTINCT id WHERE $hidden OR NOT id IN named RETURN id ORDER BY id
}
RETURN served.hidden AS hidden
