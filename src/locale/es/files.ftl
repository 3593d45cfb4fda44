files-ask-away = { $read } ¿Qué quiere saber?
files-not-settled = No he leído { $file }, porque admite dos lecturas. Envíelo de nuevo para aclararlo.
files-not-a-table = No he leído { $file }, porque no es una tabla.
files-too-many = Puedo leer hasta { $most } archivos a la vez.
files-not-fetched = No he podido obtener { $file }: { $why }.
files-elsewhere = no está guardado en { $platform }. Suba una copia
files-unmatched =
    { $count } de las { $rows } filas de { $file } no { $count ->
        [one] tiene
       *[other] tienen
    } coincidencia en { $key }.
files-all-matched =
    Cada fila de { $file } tiene coincidencia en { $key } ({ $rows } { $rows ->
        [one] fila
       *[other] filas
    }).
files-unmatched-unknown = No he podido contar las filas de { $file } sin coincidencia en { $key }.
files-look-ups = Comparar { $column } con una columna enmascarada superaría el límite de { $cap } valores por persona y día. Use otra columna o una lista más corta. Quien administra Tally puede subir limits.masked_look_ups.
files-side-cut = Esta unión debe traer antes las filas de { $tables }, y no caben en un resultado ({ $rows } filas, o su tamaño). Una parte daría una cifra errónea. Fíltrelas o súmelas en una CTE que solo lea esa base de datos.
files-not-portable = Son demasiadas filas para { $engine }, así que la unión se ejecuta en SQLite, donde `{ $part }` puede significar otra cosa. Muévalo a una CTE que solo lea la base de datos, o use SQL más simple.
files-other-needs-approval = Esa parte de { $database } requiere aprobación. Pregunte por ella por separado.
files-other-filtered = Solo se incluyen las filas de { $table } que puede ver.
files-no-schedule = Esa respuesta se basa en un archivo que caduca, así que no se puede programar.
files-no-approval = Esa respuesta se basa en un archivo o en una segunda base de datos, así que no se puede aprobar para otros.
files-nothing-to-export = Aquí no hay ningún resultado que exportar. Haga antes una pregunta.
files-workbook = La respuesta como libro de Excel.
files-workbook-cut = Para que quepa aquí, el libro solo tiene las primeras { $rows } filas de cada hoja.
sheet-read =
    He leído { $rows } { $rows ->
        [one] fila
       *[other] filas
    } y { $columns } { $columns ->
        [one] columna
       *[other] columnas
    } como { $table }.
sheet-left-out = He omitido { $parts }.
sheet-title-lines =
    { $count } { $count ->
        [one] línea
       *[other] líneas
    } de título
sheet-total-rows =
    { $count } { $count ->
        [one] fila
       *[other] filas
    } de total
sheet-footnotes =
    { $count } { $count ->
        [one] nota
       *[other] notas
    } al pie
sheet-repeated-headers =
    { $count } { $count ->
        [one] encabezado repetido
       *[other] encabezados repetidos
    }
sheet-blank-rows =
    { $count } { $count ->
        [one] fila vacía
       *[other] filas vacías
    }
sheet-hidden-sheets =
    { $count } { $count ->
        [one] hoja oculta
       *[other] hojas ocultas
    }
sheet-other-columns = { $count } columnas más
sheet-no-header = No hay encabezados, así que la primera línea es una fila.
sheet-assumed-header = He tomado la primera línea como encabezados.
sheet-joined-header = He unido { $lines } líneas para formar los encabezados.
sheet-long-rows =
    En { $rows } { $rows ->
        [one] fila
       *[other] filas
    } hay celdas tras el último encabezado, que pueden estar desplazadas.
sheet-lone-cells =
    He conservado { $rows } { $rows ->
        [one] fila
       *[other] filas
    } con una sola celda llena.
sheet-side-by-side = Una columna vacía la divide, así que pueden ser tablas contiguas.
sheet-total-differs = El total del archivo no es la suma de sus filas.
sheet-unproved-totals =
    He conservado { $rows } { $rows ->
        [one] fila
       *[other] filas
    } de total, pues sus cifras no son la suma de otras filas.
sheet-first-row-sums = La primera fila parece un total, así que sumar todas las filas cuenta doble.
sheet-last-row-sums = He conservado la última fila, aunque es igual a la suma de las demás.
sheet-read-as-empty =
    En { $column }, he dejado en blanco { $cells } { $cells ->
        [one] celda
       *[other] celdas
    } { $lacking }.
sheet-kept-as-text =
    He dejado { $column } como texto por { $cells } { $cells ->
        [one] celda
       *[other] celdas
    } { $lacking }.
sheet-no-number = sin número
sheet-no-date = sin fecha
sheet-no-truth = sin valor lógico
sheet-mixed-units = He dejado { $column } como texto porque mezcla unidades.
sheet-mixed-spellings = He dejado { $column } como texto porque sus formatos se contradicen.
sheet-two-readings = He dejado { $column } como texto porque admite dos lecturas.
sheet-moved-to-utc = He convertido a UTC las horas de { $column }.
sheet-short-years-day = He leído { $column } como día, mes y año de 1950 a 2049.
sheet-short-years-month = He leído { $column } como mes, día y año de 1950 a 2049.
sheet-encoding = He leído el texto como { $name }.
sheet-unsaved-formulas = Las fórmulas guardadas sin resultado quedan vacías; guardar el archivo en Excel las rellena.
sheet-ask-number = En la columna { $column }, ¿{ $example } lleva decimales o miles?
sheet-ask-date = En la columna { $column }, ¿{ $example } empieza por el día o por el mes?
sheet-a-little-over = Algo más de { $whole }
sheet-decimal-comma = coma decimal
sheet-decimal-point = punto decimal
sheet-day-first = día primero
sheet-month-first = mes primero
sheet-too-large = El archivo supera { $most } MB, el máximo que puedo leer.
sheet-too-many-rows = El archivo supera un millón de filas, el máximo que puedo leer.
sheet-too-many-columns = El archivo supera { $most } columnas, el máximo que puedo leer.
sheet-too-many-cells = El archivo supera { $most } celdas, el máximo que puedo leer.
sheet-too-many-tables = El archivo tiene más de { $most } tablas. Envíe solo las hojas necesarias.
sheet-unpacks-too-large = Descomprimido, el archivo es demasiado grande. Envíe solo las filas y columnas necesarias.
sheet-far-cell = Una hoja tiene una celda en la fila { $row }, columna { $column }, y leo hasta un millón de filas y { $most } columnas. Si sobra, bórrela y envíe el archivo de nuevo.
sheet-encrypted = El archivo está cifrado. Envíe una copia sin contraseña.
sheet-unsupported = El archivo es { $what }, que no puedo leer como tabla. Envíelo como CSV o XLSX.
sheet-damaged = El archivo está dañado o incompleto ({ $cause }). Guárdelo y envíelo de nuevo.
sheet-unclosed-quote = Unas comillas cerca de la línea { $line } no se cierran, y no sé dónde acaban las filas.
sheet-empty = El archivo está vacío.
sheet-is-document = un documento de texto o una presentación
sheet-is-archive = un paquete comprimido
sheet-is-sparse-xls = un libro XLS de celdas demasiado dispersas
sheet-is-odd-parquet = Parquet comprimido con Brotli o LZO
sheet-is-pdf = un PDF
sheet-is-image = una imagen
sheet-is-database = una base de datos SQLite
sheet-is-binary = de un formato binario
sheet-is-html = una página web (HTML)
sheet-is-xml = un documento XML
sheet-is-json = un documento JSON
workbook-about = Acerca de
workbook-result = Resultado
workbook-question = Pregunta
workbook-answered = Respondida
workbook-summary = Resumen
workbook-sheet = Hoja
workbook-title = Título
workbook-answer = Respuesta
workbook-note = Nota
