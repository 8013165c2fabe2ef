// Add items, or change some of their properties. A value of null removes a property.
//
// Parameters  $items: [{item: an id, attributes: {name: value}}]
// Columns     items: how many were set
CALL () {
  MATCH (lock:Graphcf) WHERE lock.version > 0 AND (
    any(one IN $items WHERE NOT EXISTS { MATCH (n:Item {itemId: one.item})
      USING INDEX SEEK n:Item(itemId) }))
  SET lock.version = lock.version
}
UNWIND $items AS one
MERGE (item:Item {itemId: one.item}) ON CREATE SET item.graphcf = true
SET item.graphcfAdded = CASE WHEN item.graphcf IS NULL THEN nullIf(
  coalesce(item.graphcfAdded, []) +
  [key IN keys(one.attributes) WHERE item[key] IS NULL AND one.attributes[key] IS NOT NULL], []) END
SET item += one.attributes
RETURN count(*) AS items
