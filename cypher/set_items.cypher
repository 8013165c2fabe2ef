// Add items, or change some of their properties. A value of null removes a property.
//
// Parameters  $items: [{item: an id, attributes: {name: value}}]
// Columns     items: how many were set
CALL () {
  MATCH (lock:Graphcf) WHERE lock.version > 0 AND (
    any(entry IN $items WHERE NOT EXISTS { MATCH (n:Item {itemId: entry.item})
      USING INDEX SEEK n:Item(itemId) }))
  SET lock.version = lock.version
}
UNWIND $items AS entry
MERGE (item:Item {itemId: entry.item}) ON CREATE SET item.graphcf = true
SET item.graphcfAdded = CASE WHEN item.graphcf IS NULL THEN nullIf(
  coalesce(item.graphcfAdded, []) +
  [key IN keys(entry.attributes) WHERE item[key] IS NULL AND entry.attributes[key] IS NOT NULL],
    []) END
SET item += entry.attributes
RETURN count(*) AS items
