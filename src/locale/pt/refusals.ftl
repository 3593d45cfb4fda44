failure-not-run = Não executei essa consulta. { $why }
failure-query = A consulta falhou. { $why }
failure-rejected = O banco de dados rejeitou a consulta: { $cause }
failure-timed-out = A consulta foi interrompida após { $seconds } s.
failure-unavailable = O banco de dados está indisponível: { $cause }.
failure-model = O modelo não deu uma resposta utilizável. ({ $cause })
failure-attempts = Não consegui responder em { $attempts } tentativas. { $why }
failure-nothing-to-run = Essa resposta não tem consulta para repetir.
failure-section-nothing-to-run = Esta seção não tinha consulta para repetir.
failure-section = Esta seção não pôde ser respondida com uma só consulta.
failure-looked = Examinei os dados, mas não encontrei uma consulta para isso.
failure-nothing-to-chart = Ainda não há resultado para um gráfico. Faça primeiro uma pergunta.
failure-chart = Não consegui desenhar esse gráfico. { $why }
failure-no-chart-suits = Nenhum tipo de gráfico serve para estes dados.
failure-no-records = Não consegui ler meus próprios registros, por isso não posso responder agora.
failure-too-slow = Demorou mais do que os { $seconds } segundos permitidos por pergunta, por isso parei.
failure-inside = Algo deu errado dentro do Tally. Os detalhes estão no log.
refusal-too-long = Isso é longo demais. Pergunte com no máximo { $limit } caracteres.
refusal-instructions = Não posso alterar nem revelar minhas instruções. Faça uma pergunta sobre os dados.
refusal-read-only = Não posso fazer isso. Só leio dados para responder a perguntas.
refusal-protected = A coluna { $column } é protegida, por isso não pode ser mostrada, filtrada nem contada.
refusal-no-role = Você não tem um papel que possa ler este banco de dados. Quem administra o Tally pode lhe dar um.
refusal-not-found = Não encontro essa resposta. Pergunte de novo.
refusal-not-yours = Essa resposta contém dados que você, ou este canal, não pode ver. Faça você mesmo a pergunta.
refusal-rows-expired = Essas linhas expiraram. Repita a pergunta para obter novas.
refusal-no-such-result = Essa resposta não tem esse resultado.
refusal-database-gone = O banco de dados { $name } não está mais configurado.
refusal-database-unknown = Não existe um banco de dados chamado { $name }.
refusal-not-safe = O Tally não está configurado com segurança para este banco de dados. O log diz como corrigir.
refusal-standing-unknown = Não consegui verificar quem pode ver isto, por isso não posso responder agora. Tente de novo. Se continuar, o log do Tally diz o motivo.
refusal-guest = Não compartilho dados com convidados. Quem administra o Tally pode permitir isso em access.guests.
refusal-outsider = Não compartilho dados com pessoas de outras organizações. Quem administra o Tally pode permitir isso em access.outsiders.
refusal-shared-channel = Este canal é compartilhado fora da organização, por isso não publico dados aqui. Pergunte por mensagem direta, ou peça que seja permitido em access.shared_channels.
budget-spent = { $spent }. Ele recomeça à meia-noite ({ $zone }).
budget-own-questions = Você esgotou seu limite de perguntas de hoje
budget-own-tokens = Você esgotou seu limite de tokens de hoje
budget-all-questions = O Tally esgotou o limite de perguntas de hoje
budget-all-tokens = O Tally esgotou o limite de tokens de hoje
approval-needed = Isto precisa de aprovação.
approval-from-anyone =
    { $count ->
        [one] Esta consulta precisa
       *[other] Estas consultas precisam
    } de aprovação
approval-from-second =
    { $count ->
        [one] Esta consulta precisa
       *[other] Estas consultas precisam
    } da aprovação de uma segunda pessoa
approval-request = { $need }. O pedido expira em { $hours } h.
approval-request-scanning = { $need } (dados a ler: { $size }). O pedido expira em { $hours } h.
approval-decided = Isso já foi decidido.
approval-not-waiting = Essa resposta não aguarda aprovação.
approval-not-approver = Só um aprovador designado pode decidir isso.
approval-own-request = Você fez o pedido, por isso outro aprovador deve decidir.
approval-expired = Esse pedido expirou. Pergunte de novo.
approval-was-rejected = Foi rejeitado, por isso não executei.
approval-approved-by = Aprovado por { $name }.
approval-rejected-by = Rejeitado por { $name }.
approval-outcome-elsewhere = O resultado foi para onde a pergunta foi feita.
approval-asked-by = { $name } pede sua aprovação para executar isto.
approval-nobody-told = Não consegui enviar este pedido a nenhum aprovador. Pergunte num canal que eles leiam e que possa ver a resposta.
approval-sets-nothing-up = Aprovar executa isto uma só vez. Nenhum agendamento ou alerta foi criado.
failure-nothing-to-schedule = Não há resposta para agendar. Faça primeiro a pergunta.
failure-unfit-to-schedule = Parte dessa resposta falhou ou não é confiável, por isso não a agendei.
refusal-cannot-post = Agendamentos e alertas são criados no Slack ou no Discord, onde posso publicá-los.
