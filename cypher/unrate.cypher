// Make a user's rating of an item, or all their events with it, stop counting. The nodes stay.
//
// Parameters  $user, $item
// Columns     removed: how many relationships had counted
WITH timestamp() / 1e3 AS now,
     coalesce(COLLECT {
       WITH toString(CASE WHEN $user IS :: FLOAT THEN toInteger($user) ELSE $user END) AS text
       MATCH (:GraphcfAlias {visitor: text})-[:GRAPHCF_ALIAS]->(merged:User)
       RETURN merged.userId
     }[0], $user) AS id
CALL (id, now) {
  MATCH (user:User {userId: id}) USING INDEX SEEK user:User(userId)
  MATCH (item:Item {itemId: $item}) USING INDEX SEEK item:Item(itemId)
  SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
  // So that an import of what came before cannot bring it back.
  CREATE (user)-[:GRAPHCF_REPLACED {
    graphcf: 'unrated', graphcfReplaced: 'voided', graphcfType: 'RATED',
    graphcfTime: now, graphcfMoment: now, graphcfArrived: now
  }]->(item)
  WITH user, item
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  CALL (r, now) {
    WITH r, 'voided' AS cause
    WITH r, cause, now AS since, startNode(r) AS holder, endNode(r) AS target,
         r.graphcf IS NOT NULL AND all(name IN keys(r) WHERE name STARTS WITH 'graphcf' OR name IN
           ['basket', 'countsAs', 'event', 'eventId', 'rating', 'timestamp'] +
           []) AS ours
    SET r.graphcfReplaced = cause,
        r.graphcfMarkedTime = CASE WHEN cause IS NOT NULL AND NOT ours
                                   THEN coalesce(r.timestamp, '') END,
        r.graphcfArrived = CASE WHEN r.graphcf IS NOT NULL THEN r.graphcfArrived
                                WHEN cause IS NOT NULL THEN since END
    WITH * WHERE ours AND (cause = 'dropped' OR (cause IS NULL) = (type(r) = 'GRAPHCF_REPLACED'))
    CALL (r, cause, holder, target) {
      WITH * WHERE coalesce(cause <> 'dropped', true)
      CREATE (holder)-[moved:$(coalesce(r.graphcfType, 'GRAPHCF_REPLACED'))]->(target)
      SET moved = properties(r), moved.graphcfType = CASE WHEN cause IS NOT NULL THEN type(r) END
    }
    DELETE r
  }
  RETURN count(*) AS removed
}
RETURN removed
