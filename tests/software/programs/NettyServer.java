import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import java.net.InetSocketAddress;

/** Serves squares through Netty's native transport. */
public class NettyServer extends SimpleChannelInboundHandler<HttpRequest> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
        long number = Long.parseLong(request.uri().substring(1));
        var body = ByteBufUtil.writeAscii(context.alloc(), "{\"square\":" + number * number + "}");
        var response = new DefaultFullHttpResponse(request.protocolVersion(), HttpResponseStatus.OK, body);
        HttpUtil.setContentLength(response, body.readableBytes());
        context.writeAndFlush(response);
    }

    public static void main(String[] args) throws InterruptedException {
        var server = new ServerBootstrap().group(new MultiThreadIoEventLoopGroup(EpollIoHandler.newFactory()));
        server.channel(EpollServerSocketChannel.class).childHandler(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new HttpServerCodec(), new NettyServer());
            }
        });
        var address = (InetSocketAddress) server.bind("127.0.0.1", 0).sync().channel().localAddress();
        System.out.println("port " + address.getPort());
    }
}
