files-ask-away = { $read } What would you like to know?
files-not-settled = I have not read { $file }, as it can be read in two ways. Send it again to settle that.
files-not-a-table = I did not read { $file }, which is not a table.
files-too-many = I can read up to { $most } files at once.
files-not-fetched = I couldn't fetch { $file }: { $why }.
files-elsewhere = it is not stored in { $platform }. Upload a copy of it
files-unmatched =
    { $count } of the { $rows } rows of { $file } { $count ->
        [one] has
       *[other] have
    } no match in { $key }.
files-all-matched =
    Every row of { $file } has a match in { $key } ({ $rows } { $rows ->
        [one] row
       *[other] rows
    }).
files-unmatched-unknown = I could not count the rows of { $file } that have no match in { $key }.
files-look-ups = Matching { $column } with a masked column would pass the limit of { $cap } look-ups for one person in a day. Match by another column, or send a shorter list. Whoever runs Tally can raise limits.masked_look_ups.
files-side-cut = This join must first fetch the rows of { $tables }, and they are more than one result may hold ({ $rows } rows, or its size). A part would give a wrong figure. Filter them, or add them up in a CTE that reads only that database.
files-not-portable = The rows are too many to send to { $engine }, so the join runs in SQLite, where `{ $part }` may mean something else. Move it into a CTE that reads only the database, or use plainer SQL.
files-other-needs-approval = That part of { $database } is read only with approval, so ask about it in a question of its own.
files-other-filtered = Only the rows of { $table } that you may see are included.
files-no-schedule = That answer rests on a file, which expires, so it cannot be scheduled.
files-no-approval = That answer rests on a file of this conversation, so it cannot be approved for others.
files-nothing-to-export = There is no result here to export. Ask a question first.
files-workbook = The answer as an Excel workbook.
files-workbook-cut = To fit here, the workbook has only the first { $rows } rows of a sheet.
