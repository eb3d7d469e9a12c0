/// A value of a property list, with its key and its place.
struct Field {
    /// Empty for the root and for an item of an array.
    let key: String
    let value: PlistValue
    let place: Place

    init(root: PlistValue) {
        key = ""
        value = root
        place = .document(line: root.line)
    }

    init(_ entry: PlistValue.Entry, in parent: Field) {
        key = entry.key
        value = entry.value
        place = parent.place.key(entry.key, line: entry.value.line)
    }

    init(item: PlistValue, at index: Int, in parent: Field) {
        key = ""
        value = item
        place = parent.place.item(index, line: item.line)
    }
}
