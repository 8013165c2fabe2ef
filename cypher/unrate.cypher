// Make a user's rating of an item, or all their events with it, stop counting. The nodes stay.
//
// Parameters  $user, $item
// Columns     removed: how many relationships had counted
CALL () {
  MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
  MATCH (item:Item {itemId: $item}) USING INDEX SEEK item:Item(itemId)
  SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
  // So that an import of what came before cannot bring it back.
  CREATE (user)-[:GRAPHCF_REPLACED {graphcf: 'unrated', graphcfReplaced: 'unrated',
                 graphcfType: 'RATED', graphcfTime: timestamp() / 1e3}]->(item)
  WITH user, item
  MATCH (user)-[r:RATED]->(item:Item)
  WHERE r.graphcfReplaced IS NULL
  WITH startNode(r) AS holder, r, item, 'unrated' AS cause, false AS counts,
       r.graphcf IS NOT NULL AND all(name IN keys(r) WHERE name STARTS WITH 'graphcf' OR name IN
         ['basket', 'countsAs', 'event', 'eventId', 'rating', 'timestamp'] + []) AS ours
  SET r.graphcfReplaced = cause
  FOREACH (_ IN CASE WHEN NOT ours AND counts THEN [1] END | SET r.countsAs = coalesce(r.countsAs, 0))
  FOREACH (_ IN CASE WHEN ours AND cause <> 'corrected' THEN [1] END |
    CREATE (holder)-[past:GRAPHCF_REPLACED]->(item)
    SET past = properties(r), past.graphcfType = coalesce(r.graphcfType, type(r)))
  FOREACH (_ IN CASE WHEN ours THEN [1] END | DELETE r)
  RETURN count(*) AS removed
}
RETURN removed
