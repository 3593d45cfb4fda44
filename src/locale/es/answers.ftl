headline-titled = { $title }: { $text }
headline-cell = { $heading } { $value }
headline-aside = { $text } ({ $aside })
headline-so-far = { $period }, hasta ahora
headline-course = { $measure } pasó de { $from } a { $to }.
headline-highest =
    { $names } { $count ->
        [one] tiene
       *[other] tienen
    } el valor más alto en { $measure }, con { $figure }.
headline-lowest =
    { $names } { $count ->
        [one] tiene
       *[other] tienen
    } el valor más bajo en { $measure }, con { $figure }.
headline-of-those-shown = { $measure } (entre las filas mostradas)
headline-range = { $measure } va de { $least } a { $most }.
headline-list = { $names }.
headline-rows = { $rows }.
headline-more-rows = más de { $rows }.
headline-of-rows-shown = sobre { $rows } en pantalla
headline-open-period = el último período aún no ha terminado
headline-skips-periods = los períodos sin datos no entran en el promedio
headline-no-label = (ninguno)
headline-unreliable = No confíes en este resultado. { $problems }
headline-no-rows = No hay coincidencias.
headline-no-value = Los datos no tienen ningún valor para eso.
count-more-than = más de { $count }
count-at-least = al menos { $count }
count-of = { $count } de { $all }
number-words = cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce
change-rose = subió un { $size }
change-fell = bajó un { $size }
change-stayed = no cambió
change-up = { $size } más
change-down = { $size } menos
change-unchanged = sin cambios
change-above = { $size } por encima de
change-below = { $size } por debajo de
change-level = igual que
note-limited = Estos son los primeros { $kept } de { $all }.
note-limited-uncounted = Estos son los primeros { $kept }; puede haber más.
note-capped = Faltan filas: estas son las primeras { $kept } de { $rows }.
note-capped-uncounted = Faltan filas: estas son las primeras { $kept }, y no se contaron todas.
note-no-chart = No se dibujó ningún gráfico. { $why }
note-run-again = Las filas anteriores habían caducado, así que repetí la consulta.
note-not-saved = Esta respuesta no se pudo guardar, así que la siguiente pregunta no la tendrá en cuenta.
note-scanned = Datos leídos: { $size }.
note-scanned-at-most = Datos leídos: { $size } como máximo.
note-readers-unknown = No pude comprobar quién está en ese canal: { $why }.
clarify-database = ¿De qué base de datos se trata?
comment-interrupted =
    La respuesta se interrumpió antes de escribir el { $kind ->
        [summary] resumen
       *[comment] comentario
    }.
comment-left-out =
    Se omite el { $kind ->
        [summary] resumen
       *[comment] comentario
    }, porque los datos no lo respaldan.
comment-failed =
    No se pudo escribir el { $kind ->
        [summary] resumen
       *[comment] comentario
    }. { $why }
comment-unfinished =
    El { $kind ->
        [summary] resumen
       *[comment] comentario
    } está incompleto. { $why }
report-none-saved = No hay informes guardados.
report-saved = Informes guardados:
report-name-one = Indica un informe guardado o cualquier tema.
report-too-long = Un informe tiene como máximo { $most } secciones; se omitió el resto.
report-section-failed = { $title }: falló.
report-section-unreliable = { $title }: no es fiable.
step-profile = Conociendo los datos
step-plan = Leyendo la pregunta
step-look = Mirando los datos
step-run = Ejecutando la consulta
step-repair = Corrigiendo la consulta
step-chart = Dibujando el gráfico
step-comment = Leyendo los resultados
headline-unnamed = valor
note-redacted = Los secretos y datos de contacto de { $column } estaban ocultos para la consulta.
note-columns-left-out = Se omitieron las columnas de { $table } que no puedes leer.
note-private-columns = Omitido por privacidad: { $columns }.
note-rows-filtered = Solo se incluyen las filas de { $table } que puedes ver.
note-values-hidden = Algunos valores de { $column } están ocultos por privacidad.
