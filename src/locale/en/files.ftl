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
files-no-approval = That answer rests on a file or on a second database, so it cannot be approved for others.
files-nothing-to-export = There is no result here to export. Ask a question first.
files-workbook = The answer as an Excel workbook.
files-workbook-cut = To fit here, the workbook has only the first { $rows } rows of a sheet.
sheet-read =
    Read { $rows } { $rows ->
        [one] row
       *[other] rows
    } and { $columns } { $columns ->
        [one] column
       *[other] columns
    } as { $table }.
sheet-left-out = Left out { $parts }.
sheet-title-lines =
    { $count } title { $count ->
        [one] line
       *[other] lines
    }
sheet-total-rows =
    { $count } total { $count ->
        [one] row
       *[other] rows
    }
sheet-footnotes =
    { $count } { $count ->
        [one] footnote
       *[other] footnotes
    }
sheet-repeated-headers =
    { $count } repeated { $count ->
        [one] header
       *[other] headers
    }
sheet-blank-rows =
    { $count } blank { $count ->
        [one] row
       *[other] rows
    }
sheet-hidden-sheets =
    { $count } hidden { $count ->
        [one] sheet
       *[other] sheets
    }
sheet-other-columns = { $count } other columns
sheet-no-header = I found no headings, so the first line is a row.
sheet-assumed-header = I took the first line as the headings.
sheet-joined-header = I joined { $lines } lines to make the headings.
sheet-long-rows =
    There are cells past the last heading in { $rows } { $rows ->
        [one] row
       *[other] rows
    }, which may be shifted.
sheet-lone-cells =
    I kept { $rows } { $rows ->
        [one] row
       *[other] rows
    } with only one cell filled.
sheet-side-by-side = An empty column divides it, so it may be tables side by side.
sheet-total-differs = The file's total is not the sum of its rows.
sheet-unproved-totals =
    I kept { $rows } { $rows ->
        [one] row
       *[other] rows
    } marked as a total, as the figures are not the sums of other rows.
sheet-first-row-sums = The first row seems to be a total of others, so a sum of all rows counts figures twice.
sheet-last-row-sums = I kept the last row, though it equals the sum of the others.
sheet-read-as-empty =
    In { $column }, I read { $cells } { $cells ->
        [one] cell
       *[other] cells
    } { $lacking } as empty.
sheet-kept-as-text =
    I kept { $column } as text because of { $cells } { $cells ->
        [one] cell
       *[other] cells
    } { $lacking }.
sheet-no-number = with no number
sheet-no-date = with no date
sheet-no-truth = with no truth value
sheet-mixed-units = I kept { $column } as text because of mixed units.
sheet-mixed-spellings = I kept { $column } as text because the values are written in ways that conflict.
sheet-two-readings = I kept { $column } as text because the values can be read in two ways.
sheet-moved-to-utc = I converted the times in { $column } to UTC.
sheet-short-years-day = I read { $column } as day, month and a year from 1950 to 2049.
sheet-short-years-month = I read { $column } as month, day and a year from 1950 to 2049.
sheet-encoding = I read the text as { $name }.
sheet-unsaved-formulas = Formulas that were saved without a result are empty; saving the file in Excel fills them.
sheet-ask-number = In the column { $column }, does { $example } have decimals or thousands?
sheet-ask-date = In the column { $column }, is { $example } written day first or month first?
sheet-a-little-over = A little over { $whole }
sheet-decimal-comma = decimal comma
sheet-decimal-point = decimal point
sheet-day-first = day first
sheet-month-first = month first
sheet-too-large = The file is larger than { $most } MB, which is the most I can read.
sheet-too-many-rows = The file has more than a million rows, which is the most I can read.
sheet-too-many-columns = The file has more than { $most } columns, which is the most I can read.
sheet-too-many-cells = The file has more than { $most } cells, which is the most I can read.
sheet-too-many-tables = The file has more than { $most } tables. Send only the sheets that you need.
sheet-unpacks-too-large = The file unpacks to more than I can read. Send only the rows and columns that you need.
sheet-far-cell = A sheet has a cell at row { $row }, column { $column }, and I read up to a million rows and { $most } columns. If it is a stray cell, delete it and send the file again.
sheet-encrypted = The file is encrypted. Save a copy without the password and send that.
sheet-unsupported = The file is { $what }, which I cannot read as a table. Save it as CSV or XLSX and send that.
sheet-damaged = The file is damaged or cut short ({ $cause }). Save it again and send the new copy.
sheet-unclosed-quote = A quotation mark near line { $line } is not closed, so I cannot tell where the rows end.
sheet-empty = The file is empty.
sheet-is-document = a text document or presentation
sheet-is-archive = a compressed archive
sheet-is-sparse-xls = an XLS workbook whose cells lie too far apart
sheet-is-odd-parquet = Parquet compressed with Brotli or LZO
sheet-is-pdf = a PDF
sheet-is-image = an image
sheet-is-database = a SQLite database
sheet-is-binary = in a binary format
sheet-is-html = a web page (HTML)
sheet-is-xml = an XML document
sheet-is-json = a JSON document
workbook-about = About
workbook-result = Result
workbook-question = Question
workbook-answered = Answered
workbook-summary = Summary
workbook-sheet = Sheet
workbook-title = Title
workbook-answer = Answer
workbook-note = Note
